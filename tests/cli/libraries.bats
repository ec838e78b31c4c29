#!/usr/bin/env bats
# The hooks on libraries' functions, with our own code under cuRAND's name; and the rows' constants and claims.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

folder=$BUILD/tests/libraries

# assert_hooked COMMAND...
assert_hooked() {
    [[ -x $folder/opening ]] || skip "built without CUPTI's header"
    [[ $(uname -m) == x86_64 ]] || skip "hooks are only for x86-64"
    run -66 streamsan --json=report.json "$@"
    assert_output --partial 'the output of curandGenerateNormal'
    run -0 jq -c '[.program.exit_status, .blind_spots, (.findings[].operations[1] | .evidence, .operand)]' report.json
    assert_output '[0,[],"library","the output of curandGenerateNormal"]'
}

@test "a call is hooked when it is bound lazily" {
    assert_hooked "$folder/linked"
}

@test "a call is hooked when it was bound before the shim started" {
    assert_hooked env LD_BIND_NOW=1 "$folder/linked"
    assert_hooked "$folder/linked-without-plt"
}

@test "a call is hooked when the library's own handle is asked, also after it was closed and opened again" {
    assert_hooked "$folder/opening" "$folder/libcurand.so.10"
}

@test "a program without a library does not find its functions" {
    [[ -x $folder/opening ]] || skip "built without CUPTI's header"
    run -0 streamsan "$folder/opening"
    assert_line 'no library'
}

@test "a call without a row is a blind spot under its own name" {
    [[ -x $folder/opening ]] || skip "built without CUPTI's header"
    run -0 streamsan "$folder/opening" "$folder/libcurand.so.10" rowless
    assert_output --partial 'library call whose operands are not all known: curandGenerateWithoutRow'
}

@test "each constant that the rows repeat has its header's value" {
    [[ -n $NVCC ]] || skip "no nvcc"
    local sources=("$root"/probes/host/libraries/*.[ch])
    "$NVCC" -E -x c++ "$root/tests/support/library_headers.hh" >all.ii
    { grep -ohE '\b(CU(DA|BLAS|BLASLT|DNN|FFT|RAND|SOLVER|SPARSE)_|nccl)\w+ = (0x)?[0-9a-f]+\b' "${sources[@]}"
      sed -n 's/^ *ROLE(\([A-Z_]*\), \([0-9]*\),.*/CUDNN_ATTR_OPERATION_\1 = \2/p' "${sources[@]}"; } | sort -u >constants
    grep -owFf <(cut -d' ' -f1 constants) all.ii | sort -u >declared
    (($(wc -l <declared) > 100))
    grep -wFf declared constants | sed 's/\(.*\) = \(.*\)/static_assert(\1 == \2, "\1");/' >>all.ii
    run -0 c++ -fsyntax-only -w all.ii
}

@test "recorded calls of each library touched what their rows say" {
    cp "$root"/tests/data/calls/*.xz . && unxz ./*.xz
    run -0 "$BUILD/tests/calls" ./*.trace
    [[ $output =~ ([0-9]+)\ of\ [0-9]+\ rows\ measured,\ 0\ mistakes ]]
    ((BASH_REMATCH[1] >= 20))
}
