#!/usr/bin/env bats
# Blocks from a caching allocator, over stand-ins for PyTorch's libraries.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

program=("$BUILD/tests/allocators/load" "$BUILD/tests/allocators/libc10_cuda.so")

traced() {
    needs_probes
    run timeout 60 streamsan --trace=t.trace --json=r.json "${program[@]}" "$@"
}

block_records() { streamsan dump t.trace | sed -n -E 's/^(ALLOC|FREE) .*memory=12.*/\1/p' | xargs; }

@test "a race in a block is placed in it, and names the line that took it" {
    traced start race_in_block
    assert_failure 66
    assert_output --regexp "bytes 16\.\.31 of 1 KiB of a pool's memory allocated at load.c:[0-9]+"
}

@test "blocks do not change a finding's id" {
    traced start race_in_block
    local id
    id=$(jq -r '.findings[0].id' r.json)
    BLOCKS_ON_CPU=1 traced start race_in_block
    refute_output --partial "a pool's memory"
    assert_json r.json '.findings[].id' "$id"
}

@test "a block that is returned while work uses it is no finding, and libc10 gets both reports intact" {
    traced start use_after_return
    assert_success
    assert_line 'c10 0x700000000400 1024 3 4 1:5'
    assert_line 'c10 0x700000000400 -1024 3 4 1:5'
    assert_equal "$(block_records)" 'ALLOC FREE'
}

@test "blocks from before CUDA started, on the CPU or in a forked child are only passed on" {
    traced allocate_in_child start allocate_on_cpu allocate_in_child clear_segment
    assert_success
    assert_equal "$(grep -c '^c10 ' <<<"$output")" 3
    assert_equal "$(block_records)" ''
    assert_json r.json .complete true
}

@test "a thread that allocates while it polls in vain is still named in a hang" {
    needs_probes
    run -124 streamsan --timeout=3 --json=r.json "${program[@]}" start allocate_while_polling
    assert_json r.json '.findings[0] | [.kind, .operations[0].call]' '["hang","cuStreamQuery"]'
}

@test "without PyTorch the hook does nothing" {
    needs_probes
    run streamsan "${program[0]}"
    assert_line unharmed
}
