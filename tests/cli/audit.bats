#!/usr/bin/env bats
# The emulation of PyTorch's, CuPy's and XLA's kernels against what a GPU measured of them.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

@test "a recorded launch of each of many real kernels is emulated without a mistake" {
    [[ ${STREAMSAN_NVDISASM:-} != none ]] || skip "no nvdisasm"
    run -0 "$BUILD/tests/audit" "$root/tests/data/audit-sample.trace"
    [[ $output =~ ([0-9]+)\ distinct\ kernels,\ 0\ mistakes ]]
    ((BASH_REMATCH[1] >= 200))
    # Each kernel counts once here, so the rare ones that depend on data weigh more than in a whole run.
    [[ $output =~ own:\ [0-9]+\ launches\;\ complete\ [0-9]+\ \(([0-9]+)% ]]
    ((BASH_REMATCH[1] >= 85))
    assert_line --regexp '^all: .* 0 not measured'
}
