#!/usr/bin/env bats
# NVTX ranges and stream names, over the stand-in driver.

setup() {
    load ../support/verdicts
    export STREAMSAN_CUPTI=$BUILD/tests/fake_cuda/cupti/libcupti.so.13
    unset NVTX_INJECTION64_PATH
    program=$BUILD/tests/python/nvtx
    [[ -x $program ]] || skip "built without NVTX's headers"
}

# record CASE: leaves the dump of its trace in $dump.
record() {
    dump=$BATS_TEST_TMPDIR/dump
    trace --trace="$BATS_TEST_TMPDIR/trace" "$program" "$1"
    assert_finished
    "$BUILD/bin/streamsan" dump "$BATS_TEST_TMPDIR/trace" >"$dump"
}

# A line for each stack that passes through fill: its ranges, innermost first.
ranges_of_fills() {
    awk -F'"' '/^[A-Z]/ { if (fill) print names; fill = 0; names = "" }
               $2 == "fill" { fill = 1 }
               $6 == "[nvtx]" { names = names $2 ";" }' "$dump"
}

@test "nvtx: each kind of range is kept, from before CUDA starts, and each domain pops its own" {
    record kinds
    assert_equal "$(ranges_of_fills)" $'widé;registered;early;\n...;event;widé;early;'
}

@test "nvtx: ranges change neither a finding's id nor its frames" {
    record kinds
    with_ranges=$(jq -c '.findings[] | [.id, .operations[].stack]' "$(report)")
    assert_regex "$with_ranges" '"function":"kinds"'
    refute_regex "$with_ranges" 'early'
    NVTX_INJECTION64_PATH=/dev/null trace "$program" kinds
    assert_finished
    assert_equal "$(jq -c '.findings[] | [.id, .operations[].stack]' "$(report)")" "$with_ranges"
}

@test "nvtx: numbered names make few stacks" {
    record numbered
    assert_equal "$(ranges_of_fills | wc -l)" 17
    assert_equal "$(ranges_of_fills | sed -n '1p; $p')" $'step 0000;\nstep #;'
}

@test "nvtx: other names stop being told apart" {
    record lettered
    assert_equal "$(ranges_of_fills | wc -l)" 4096
    assert_equal "$(ranges_of_fills | sed -n '1p; $p')" $'request aaaa;\n...;'
}

@test "nvtx: deep nesting unwinds, and a thread has only its own ranges" {
    record deep
    assert_equal "$(ranges_of_fills | tr '\n' '|')" 'level;||'
}

@test "nvtx: stream names are recorded" {
    record streams
    assert_equal "$(sed -n 's/^STREAM_NAME.* handle=//p' "$dump")" $'0x2000 "upload"\n0x2010 "compute"'
}

@test "nvtx: the user's own NVTX tool is left in place" {
    NVTX_INJECTION64_PATH=/their/tool.so run "$BUILD/bin/streamsan" printenv NVTX_INJECTION64_PATH
    assert_line /their/tool.so
}
