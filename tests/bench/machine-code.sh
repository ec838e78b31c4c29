#!/usr/bin/env bash
# The work behind `make bench-machine-code`, which sets its environment: times streams.py under streamsan with the
# machine-code stage off, with an empty disassembly cache and with a full one. README.md has the details.
set -euo pipefail
export LC_ALL=C

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

rounds=${ROUNDS:-3}
results=$(realpath -m "${RESULTS:?}/bench-machine-code")

die() {
    echo "$1" >&2
    exit 2
}

skip() {
    echo "skip  the benchmark of the machine-code stage: $1"
    exit 0
}

# measure off|cold|warm ROUND. The first round's cold run fills the cache that the warm ones use.
measure() {
    local run=$results/$1.$2 cache=$results/cache.1 settings=() options status=0
    read -ra options <<<"${OPTIONS:-}"
    [[ $1 != cold ]] || cache=$results/cache.$2
    [[ $1 != off ]] || settings=(STREAMSAN_NVDISASM=none)
    # PyTorch's own cache must not go cold too. The shell sees the process end, after the interpreter has shut down.
    # shellcheck disable=SC2016 # that shell expands them
    timeout --kill-after=5 "${LIMIT:-120}" env "${settings[@]}" XDG_CACHE_HOME="$cache" "$STREAMSAN" "${options[@]}" -- \
        env XDG_CACHE_HOME="$results/program-cache" bash -c '"$@" && echo "ended $EPOCHREALTIME"' bash \
        "${PYTHON:-python3}" tests/bench/streams.py </dev/null >"$run.out" 2>"$run.log" || status=$?
    awk -v mode="$1" -v round="$2" -v now="$EPOCHREALTIME" '{ value[$1] = $2 }
        END { if ("ended" in value) print mode, round, value["step"], now - value["ended"] }' \
        "$run.out" >>"$results/samples"
    if ((status)); then
        echo "FAIL  $1, round $2, with status $status: see $run.*"
        failed=1
    fi
}

summarise() {
    local card
    card=$(nvidia-smi --query-gpu=name,driver_version --format=csv,noheader | sed -n '1s/,/, driver/p')
    awk -f tests/bench/spread.awk -f tests/bench/machine-code.awk "$results/samples"
    echo "measured in $SECONDS s on $card; the samples are in $results"
}

[[ $rounds =~ ^[1-9][0-9]*$ ]] || die "ROUNDS is from 1 up"
has_gpu || skip "nvidia-smi finds no GPU"
command -v "$STREAMSAN" >/dev/null || die "cannot run $STREAMSAN"
has_module torch 2>/dev/null || skip "it requires PyTorch"
has_nvdisasm || skip "streamsan doctor finds no nvdisasm"

rm -rf "$results"
mkdir -p "$results/program-cache"
touch "$results/samples"
# Compiling bytecode, and first reading it from disk, belong in no round.
unset PYTHONDONTWRITEBYTECODE
export PYTHONPYCACHEPREFIX=$BUILD/bench/bytecode
"${PYTHON:-python3}" -c 'import torch._dynamo'

failed=0
trap summarise EXIT # a run that is cut short still shows what it measured
for ((round = 1; round <= rounds; round++)); do
    if ((round % 2)); then modes=(cold off warm); else modes=(warm off cold); fi
    for mode in "${modes[@]}"; do measure "$mode" "$round"; done
done
((failed == 0))
