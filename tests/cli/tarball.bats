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

# without_toolkit COMMAND...: runs it with the stand-in driver, where the toolkit and the loader's cache are hidden.
without_toolkit() {
    unshare --map-root-user --mount true || skip "no mount namespaces"
    # shellcheck disable=SC2016 # the inner shell expands them
    run unshare --map-root-user --mount sh -c '
        for folder in /usr/local/cuda*/; do [ ! -d "$folder" ] || mount -t tmpfs none "$folder"; done
        mount --bind /dev/null /etc/ld.so.cache && exec env -i "$@"' - LD_LIBRARY_PATH="$BUILD/tests/fake_cuda" "$@"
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

@test "pip installs the wheel, whose command finds the environment's CUPTI and nvdisasm, and removes it again" {
    unpack
    python3 -m venv --without-pip 'my env'
    local packages wheel=("$BUILD"/dist/streamsan-*-py3-none-manylinux_2_*.whl) pip=(python3 -m pip --python 'my env/bin/python')
    "${pip[@]}" install --quiet --no-index "${wheel[@]}"
    packages=$(echo "$PWD/my env"/lib/python*/site-packages)
    mkdir -p "$packages"/{nvidia/cu13/lib,triton/backends/nvidia/bin}
    cp "$BUILD/tests/fake_cuda/cupti/libcupti.so.13" "$packages/nvidia/cu13/lib"
    cp /bin/true "$packages/triton/backends/nvidia/bin/nvdisasm"
    without_toolkit 'my env/bin/streamsan' doctor
    assert_line "ok      CUPTI    $packages/nvidia/cu13/lib/libcupti.so.13"
    assert_line "ok      nvdisasm $packages/triton/backends/nvidia/bin/nvdisasm"
    without_toolkit 'my env/bin/streamsan' "$BUILD/tests/fake_cuda/app" start race
    assert_failure 66
    "${pip[@]}" uninstall --quiet --yes streamsan
    assert_equal "$(find 'my env' -type f -path '*streamsan*')" ''
}

@test "the Debian package holds the tree under /usr, and its command traces a program" {
    command -v dpkg-deb >/dev/null || skip "no dpkg-deb"
    unpack
    run dpkg-deb --field "$BUILD"/dist/streamsan_*.deb Depends
    assert_output --regexp '^libc6 \(>= 2\.[0-9]+\)$'
    dpkg-deb --extract "$BUILD"/dist/streamsan_*.deb root
    assert_equal "$(files_in root/usr | sed 's/\.gz$//' | sort)" "$(files_in "$tree" | sort)"
    run env -i STREAMSAN_CUPTI="$BUILD/tests/fake_cuda/cupti/libcupti.so.13" root/usr/bin/streamsan \
        "$BUILD/tests/fake_cuda/app" start race
    assert_failure 66
}
