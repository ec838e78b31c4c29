#!/usr/bin/env bats
# What make dist ships.
load ../support/make

setup() {
    bats_load_library bats-support
    bats_load_library bats-assert
    cd "$BATS_TEST_TMPDIR" || return
}

# Leaves the tree in `tree`, and the archives' names in `tarball` and `kit`.
unpack() {
    [[ -e $BUILD/tests/fake_cuda/app ]] || skip "a tarball needs the CUDA toolkit's headers"
    project_make dist
    tarball=$(echo "$BUILD"/dist/streamsan-*-"$(uname -m)".tar.gz) tree="$PWD/a b"
    kit=${tarball%.tar.gz}-relink.tar.gz
    mkdir "$tree"
    tar -xzf "$tarball" -C "$tree" --strip-components=1
}

@test "the tarball holds what install does, and traces a program from a path with a space" {
    unpack
    project_make install PREFIX="$PWD/installed"
    assert_equal "$(files_in "$tree")" "$(files_in installed)"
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

@test "the relinking kit gives a working command" {
    unpack
    tar -xzf "$kit" --strip-components=1
    # shellcheck disable=SC2016 # make expands it
    read -ra libraries <<<"$(project_make --eval='libraries: ; @echo $(COMMAND_LIBS)' libraries)"
    cc streamsan.o "${libraries[@]}" -pthread -ldl -o relinked
    run ./relinked report "$BATS_TEST_DIRNAME/../data/traces/wait-on-wrong-event.bug.trace"
    assert_failure 66
}
