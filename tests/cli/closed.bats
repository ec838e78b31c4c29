#!/usr/bin/env bats
# Whose machine code reaches the trace. The closed library here is our own code under such a library's name.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

folder=$BUILD/tests/closed

# assert_kept COUNT LIBRARY PLACE LOADER
assert_kept() {
    [[ -x $folder/app ]] || skip "built without nvcc"
    run -0 streamsan --trace=t.trace "$folder/app" "$folder/$2" "$3" "$4"
    run -0 streamsan dump t.trace
    assert_line --regexp '^LAUNCH '
    assert_equal "$(grep -c '^MACHINE_CODE ' <<<"$output")" "$1"
}

@test "an open library's machine code is kept, from its file and from the heap" {
    assert_kept 1 libopen.so file library
    assert_kept 1 libopen.so heap library
}

@test "code in a closed library's file is not kept, whoever loads it" {
    assert_kept 0 libcublas.so.13 file library
    assert_kept 0 libcublas.so.13 file program
}

@test "code on the heap belongs to the nearest caller" {
    assert_kept 0 libcublas.so.13 heap library
    assert_kept 1 libcublas.so.13 heap program
    assert_kept 1 libcublas.so.13 heap callback
}

@test "a closed library that is linked statically is known by its kernel's name" {
    export FAKE_CUDA_KERNEL=ampere_sgemm_stand_in
    assert_kept 0 libopen.so file library
    assert_kept 0 libopen.so heap library
}
