#!/usr/bin/env bats
# The hooks in real StarPU, whose CUDA worker runs over tests/cli/codelets/idle_runtime.c. Needs `make starpu`.

setup() {
    bats_load_library bats-support
    bats_load_library bats-assert
    cd "$BUILD/tests/codelets" || return
    [[ -x starpu_target-1.3 && -x starpu_target-1.4 ]] || skip "StarPU is not built: run make starpu"
    export STARPU_HOME=$BATS_TEST_TMPDIR STARPU_NCPU=1 STARPU_WORKERS_NOBIND=1
    plain="plain (synchronous, task 'step 1', stream 0x5000)"
}

# StarPU has much advice to give.
follow() { ./follow "$@" 2>/dev/null; }

assert_tool_and_codelet_seen() {
    local round="mark tool sees event 11 of first
enter $plain
mark first
leave $plain
mark tool sees event 12 of first
mark StarPU queries
mark tool sees event 2"
    assert_success
    assert_output "$round"$'\n'"$round"
}

@test "each CUDA task of the program, and nothing else, is a codelet that leaves before StarPU looks at the stream" {
    for series in 1.3 1.4; do
        run follow -- "./starpu_target-$series" kinds
        assert_success
        assert_output - <<END
enter $plain
mark first
leave $plain
mark StarPU queries
enter flagged (asynchronous, task '', stream 0x5000)
mark first
leave flagged (asynchronous, task '', stream 0x5000)
mark StarPU records
enter chosen (asynchronous, task '', stream 0x5000)
mark second
leave chosen (asynchronous, task '', stream 0x5000)
mark StarPU records
mark second
enter copied (synchronous, task '', stream 0x5000)
mark first
leave copied (synchronous, task '', stream 0x5000)
mark StarPU queries
mark first < main
mark StarPU queries
END
    done
}

@test "codelets are followed after StarPU is shut down and started again" {
    for series in 1.3 1.4; do
        run follow -- "./starpu_target-$series" twice
        assert_success
        assert_equal "$(grep -cF "leave $plain" <<<"$output")" 2
    done
}

@test "the return is recorded even though StarPU's assertion aborts" {
    ulimit -c 0
    for series in 1.3 1.4; do
        run follow -- env STREAM_STAYS_BUSY=1 "./starpu_target-$series" once
        assert_failure 134
        assert_line "leave $plain"
    done
}

@test "a tool in STARPU_PROF_TOOL still gets its events" {
    run follow -- env STARPU_PROF_TOOL=./starpu_tool.so ./starpu_target-1.4 twice
    assert_tool_and_codelet_seen
}

@test "a tool that is preloaded, before or after the shim, still gets its events" {
    local shim=$BUILD/lib/streamsan/libstreamsan-shim.so
    for preloads in "$shim:./starpu_tool.so" "./starpu_tool.so:$shim"; do
        run follow -- env LD_PRELOAD="$preloads" ./starpu_target-1.4 twice
        assert_tool_and_codelet_seen
    done
}

@test "a tool that cannot be loaded gets StarPU's complaint, and leaves a blind spot" {
    run ./follow -- env STARPU_PROF_TOOL=./absent.so ./starpu_target-1.4 once
    assert_success
    assert_line --partial 'Could not open'
    assert_line "blind spot: StarPU's codelets are not checked: STARPU_PROF_TOOL names no usable tool"
}

@test "an unknown series is a blind spot" {
    local library
    library=$(ldd starpu_target-1.4 | awk '/libstarpu/ { print $3 }')
    cp "$library" "$BATS_TEST_TMPDIR/libstarpu-1.5.so.0"
    run follow -- env LD_PRELOAD="$BATS_TEST_TMPDIR/libstarpu-1.5.so.0" ./starpu_target-1.4 once
    assert_success
    assert_line --partial 'blind spot: the codelets of libstarpu-1.5.so.0 are not checked'
    refute_line --partial enter
}
