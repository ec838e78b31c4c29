#!/usr/bin/env bats
# tests/run.sh: its totals, and that a skip cannot pass for a success.

setup() {
    bats_require_minimum_version 1.5.0
    bats_load_library bats-support
    bats_load_library bats-assert
    cd "$BATS_TEST_TMPDIR" || return
}

# program NAME STATUS LINE...
program() {
    printf '%s\n' "${@:3}" >"$1.tap"
    printf '#!/bin/sh\ncat %s.tap\nexit %s\n' "$1" "$2" >"$1"
    chmod +x "$1"
}

# runner SKIPS TEST...: ./bats stands in for Bats.
runner() { BUILD=$PWD BATS=./bats SKIPS=$1 "$BATS_TEST_DIRNAME/../run.sh" "${@:2}"; }

@test "the runner totals programs and Bats files, and fails on a failure" {
    program unit 0 'ok 1 - one' 'not ok 2 # SKIP two'
    program bats 1 'ok 1 three' 'not ok 2 four' 'ok 3 five # skip no ctest'
    run -1 runner '' ./unit some.bats
    assert_equal "${lines[-1]}" '2 passed, 1 failed, 2 skipped'
}

@test "a program that dies without a verdict is a failure" {
    program unit 139 'ok 1 - one'
    run -1 runner '' ./unit
    assert_equal "${lines[-1]}" '1 passed, 1 failed, 0 skipped'
}

@test "every form of skip is counted, and fails under SKIPS=fail" {
    local test
    program passes 0 'ok 1 - one'
    program cmocka 0 'not ok 1 # SKIP two'
    program partly 0 '# skip  the reader of cubins: no nvcc'
    program bats 0 'ok 1 it works with no GPU # skip no mpicc'
    for test in ./cmocka ./partly some.bats '--skip=decoders_test: no CUDA toolkit'; do
        run -0 runner '' ./passes "$test"
        assert_equal "${lines[-1]}" '1 passed, 0 failed, 1 skipped'
        run -1 runner fail ./passes "$test"
        assert_line 'SKIPS=fail, and these did not run:'
        assert_equal "${lines[-1]}" '1 passed, 0 failed, 1 skipped'
    done
}

@test "SKIPS=fail allows a skip for want of a GPU" {
    program bats 0 'ok 1 one' 'ok 2 two # skip no GPU'
    run -0 runner fail some.bats
    assert_equal "${lines[-1]}" '1 passed, 0 failed, 1 skipped'
}

@test "a misspelt SKIPS is refused" {
    run -2 runner fial
    assert_output "SKIPS is allow or fail, not 'fial'"
}
