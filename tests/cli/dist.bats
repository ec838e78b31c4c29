#!/usr/bin/env bats
# make install, uninstall and dist, and what they ship.

# The variables of the make that runs the tests carry over, and its job server does not.
project_make() {
    MAKEFLAGS=$(sed -E 's/ ?(-j[0-9]*|--jobserver-[^ ]*)//g' <<<"${MAKEFLAGS:-}") \
        make --no-print-directory --silent -C "$BATS_TEST_DIRNAME/../.." "$@"
}

setup_file() {
    export INSTALLED="$BATS_FILE_TMPDIR/my tools"
    project_make install PREFIX="$INSTALLED"
}

setup() {
    bats_load_library bats-support
    bats_load_library bats-assert
    cd "$BATS_TEST_TMPDIR" || return
}

# Leaves the tree in `tree`, and the archives' names in `tarball` and `kit`.
unpack() {
    [[ -e $BUILD/tests/fake_cuda/app ]] || skip "a tarball needs the CUDA toolkit's headers"
    ! ldd "$BUILD/bin/streamsan" | grep -q 'san\.so' || skip "a build with sanitizers is not for shipping"
    project_make dist
    tarball=$(echo "$BUILD"/dist/streamsan-*-"$(uname -m)".tar.gz) tree="$PWD/a b"
    kit=${tarball%.tar.gz}-relink.tar.gz
    mkdir "$tree"
    tar -xzf "$tarball" -C "$tree" --strip-components=1
}

files_in() { (cd "$1" && find . -type f | sort); }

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

@test "the tarball holds what install does, and traces a program from a path with a space" {
    unpack
    assert_equal "$(files_in "$tree")" "$(files_in "$INSTALLED")"
    run env -i STREAMSAN_CUPTI="$BUILD/tests/fake_cuda/cupti/libcupti.so.13" "$tree/bin/streamsan" \
        "$BUILD/tests/fake_cuda/app" start race
    assert_failure 66
    assert_output --regexp 'error\[stream-race\].*app.c:[0-9]+ in race'
}

@test "the tarball needs only glibc and its own files" {
    unpack
    for file in "$tree"/bin/* "$tree"/lib/streamsan/*.so; do
        run readelf --dynamic "$file"
        assert_output --partial libc.so.6
        run grep -E 'NEEDED|R(UN)?PATH' <<<"$output"
        # shellcheck disable=SC2016 # the loader expands it
        run grep -vE '\[(lib(c|m|dl|rt|pthread)\.so\.[0-9]|ld-linux.*|libstreamsan-.*|\$ORIGIN)\]' <<<"$output"
        assert_output ''
    done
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

@test "the relinking kit gives a working command" {
    unpack
    tar -xzf "$kit" --strip-components=1
    # shellcheck disable=SC2016 # make expands it
    read -ra libraries <<<"$(project_make --eval='libraries: ; @echo $(COMMAND_LIBS)' libraries)"
    cc streamsan.o "${libraries[@]}" -pthread -ldl -o relinked
    run ./relinked report "$BATS_TEST_DIRNAME/../data/traces/wait-on-wrong-event.bug.trace"
    assert_failure 66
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
