#!/usr/bin/env bats
# make install and uninstall, and what they ship.
load ../support/make

setup_file() {
    export INSTALLED="$BATS_FILE_TMPDIR/my tools"
    project_make install PREFIX="$INSTALLED"
}

setup() {
    bats_load_library bats-support
    bats_load_library bats-assert
    cd "$BATS_TEST_TMPDIR" || return
}

# complete_words WORD...: what bash would offer for the last word, with words split as bash splits them.
complete_words() {
    # shellcheck source=src/cli/completion.bash
    . "$INSTALLED/share/bash-completion/completions/streamsan"
    COMP_WORDS=(streamsan "$@") COMP_CWORD=$#
    _streamsan "$INSTALLED/bin/streamsan"
    printf '%s\n' "${COMPREPLY[@]}"
}

@test "install gives the command, every man page, the completion and the notices" {
    run files_in "$INSTALLED"
    assert_line ./bin/streamsan
    assert_line ./lib/streamsan/libstreamsan-shim.so
    assert_line ./share/bash-completion/completions/streamsan
    assert_line ./share/doc/streamsan/NOTICES
    for page in "$BATS_TEST_DIRNAME"/../../man/*.[1-8]; do assert_line "./share/man/man${page##*.}/${page##*/}"; done
}

@test "uninstall removes all that install put under DESTDIR, and nothing else" {
    mkdir -p 'stage d/usr/bin' && touch 'stage d/usr/bin/other'
    project_make install DESTDIR="$PWD/stage d" PREFIX=/usr
    assert [ -x 'stage d/usr/bin/streamsan' ]
    project_make uninstall DESTDIR="$PWD/stage d" PREFIX=/usr
    assert_equal "$(files_in 'stage d')" ./usr/bin/other
    assert_equal "$(find . -name '*streamsan*')" ''
    project_make uninstall DESTDIR="$PWD/stage d" PREFIX=/usr
}

@test "the notices hold each library's licence, and the texts that those refer to" {
    [[ -d /usr/share/common-licenses ]] || skip "the texts are looked for as Debian words them"
    run cat "$INSTALLED/share/doc/streamsan/NOTICES"
    for title in 'elfutils: libdw' 'elfutils: libelf' Jansson Capstone Zstandard LZ4 zlib bzip2 libunwind uthash; do
        assert_line "$title"
    done
    assert_output --partial 'GNU LESSER GENERAL PUBLIC LICENSE'
    assert_output --partial 'GCC RUNTIME LIBRARY EXCEPTION'
    refute_output --partial 'had no licence text'
}

@test "a library without a notice stops the build" {
    run "$BATS_TEST_DIRNAME/../../.make/dist-notices.sh" /nonexistent /usr/lib/libnew.a
    assert_failure
    assert_output --partial 'add /usr/lib/libnew.a to the table'
}

@test "completion offers every option of --help" {
    run complete_words --
    assert_line --json=
    assert_line --version
    for option in $("$INSTALLED/bin/streamsan" --help | grep -oE '^ +--[a-z-]+'); do
        assert_line --regexp "^$option=?\$"
    done
}

@test "completion knows commands, kinds, values and where the program's own arguments start" {
    touch 'old run.json'
    run complete_words repo
    assert_line report
    run complete_words explain stream
    assert_output stream-race
    run complete_words --fail-on = warning,host
    assert_output warning,host-race
    run complete_words --json = old
    assert_output 'old run.json'
    run complete_words --timeout =
    assert_output ''
    run complete_words --json = x --timel
    assert_output --timeline=
    run complete_words ./app --timel
    assert_output ''
}
