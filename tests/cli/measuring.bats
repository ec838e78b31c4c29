#!/usr/bin/env bats
# What --exact and the set-up say when a part of measuring is missing. The recorded scenarios cover the rest.

load ../support/common

needs_measuring_probe() {
    [[ -e $BUILD/lib/streamsan/libstreamsan-sanitizer.so ]] || skip "built without the Sanitizer API's headers"
}

@test "a build without the measuring probe says so, and does not start the program" {
    needs_probes
    mkdir -p tree/bin tree/lib
    cp "$BUILD/bin/streamsan" tree/bin/
    cp -r "$BUILD/lib/streamsan" tree/lib/
    rm -f tree/lib/streamsan/libstreamsan-sanitizer.so
    run -125 tree/bin/streamsan --exact touch started
    assert_output --partial "streamsan was built without the Sanitizer API's headers"
    refute [ -e started ]
}

@test "a named Sanitizer library that does not exist is not replaced by another" {
    needs_measuring_probe
    STREAMSAN_SANITIZER=absent.so run -125 streamsan --exact true
    assert_output --partial "cannot measure kernels: absent.so, which STREAMSAN_SANITIZER names, does not exist"
}

@test "the program is given the toolkit's Sanitizer library, the measuring probe and the pattern" {
    needs_measuring_probe
    mkdir -p toolkit/compute-sanitizer
    touch toolkit/compute-sanitizer/libsanitizer-public.so
    CUDA_HOME=$PWD/toolkit run streamsan --exact=gemm env
    assert_line "STREAMSAN_SANITIZER=$(pwd -P)/toolkit/compute-sanitizer/libsanitizer-public.so"
    assert_line --regexp '^CUDA_INJECTION64_PATH=.*/libstreamsan-sanitizer.so$'
    assert_line STREAMSAN_MEASURE_PATTERN=gemm
}

@test "the set-up goes on without the headers when fetching them fails" {
    mkdir bin
    printf '#!/bin/sh\nexit 1\n' >bin/micromamba
    chmod +x bin/micromamba
    # shellcheck disable=SC2154 # support/common sets root
    run -0 env -u SANITIZER_HOME -u CONDA_PREFIX PATH="$PWD/bin:$PATH" CUDA_HOME="$PWD" "$root/.make/sanitizer.sh" deps
    assert_output --partial "--exact and --confirm are left out"
    assert_equal "$(cat deps/sanitizer.mk)" "SANITIZER_INCLUDE := "
}
