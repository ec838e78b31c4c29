#!/usr/bin/env bash
# starpu.sh PREFIX...: runs StarPU's own examples alone and traced, and requires no error, warning or unseen codelet.
# `make test-starpu` sets the environment. Each run leaves its output, report and trace in $RESULTS/starpu.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

REQUIRED=5 # examples of each build that must run alone and pass traced

if ! has_gpu; then
    echo "skip  StarPU's examples: nvidia-smi finds no GPU"
    exit 0
fi
results=${RESULTS:?}/starpu
rm -rf "$results"
mkdir -p "$results"
export STARPU_NCUDA=1 STARPU_WORKERS_NOBIND=1

limited() { timeout --kill-after=5 "${LIMIT:-60}" "$@" </dev/null; }

# check PROGRAM CPU_WORKERS STEM: prints a verdict. The traced run comes first, so it is the one that calibrates.
check() {
    local program=$1 stem=$3 status=0 codelets problems
    local title="${stem##*/} with $2 CPU workers"
    export STARPU_NCPU=$2 STARPU_HOME=$stem.home
    mkdir -p "$STARPU_HOME"
    limited "$STREAMSAN" --json="$stem.json" --trace="$stem.trace" --log-file="$stem.report" -- "$program" \
        >"$stem.out" 2>&1 || status=$?
    if ! limited "$program" >"$stem.alone" 2>&1; then
        echo "skip  $title: it fails alone"
        return
    fi
    codelets=$("$STREAMSAN" dump "$stem.trace" 2>/dev/null | grep -ci 'codelet.enter') || true
    problems=$(
        ((status == 0)) || echo "exit status $status"
        # With CPU workers about, the scheduler may leave the GPU idle.
        ((codelets > 0 || $2 > 0)) || echo "no codelet was seen"
        jq -r '(.findings[] | select(.severity != "note") | "\(.severity) \(.kind)"),
               (.blind_spots[].what | select(test("codelet")))' "$stem.json" 2>&1
    ) || true
    if [[ -z $problems ]]; then
        echo "pass  $title: $codelets CUDA codelets"
    else
        echo "FAIL  $title: ${problems//$'\n'/; }: see $stem.report"
    fi
}

# start PROGRAM CPU_WORKERS STEM
start() {
    while (($(jobs -pr | wc -l) >= JOBS)); do wait -n || true; done
    echo "FAIL  ${3##*/}: no verdict" >"$3.verdict"
    { verdict=$(check "$@") && echo "$verdict" >"$3.verdict"; } &
}

for prefix in "$@"; do
    for program in "$prefix"/examples/*; do
        start "$program" 0 "$results/${prefix##*/}-gpu-${program##*/}"
    done
    # This one's tasks form a long chain, which a random scheduler hands back and forth.
    STARPU_SCHED=random start "$prefix/examples/incrementer" 2 "$results/${prefix##*/}-mixed-incrementer"
done
wait
cat "$results"/*.verdict

failed=0
if grep -q '^FAIL' "$results"/*.verdict; then failed=1; fi
for prefix in "$@"; do
    if (($(cat "$results/${prefix##*/}"-gpu-*.verdict | grep -c '^pass') < REQUIRED)) ||
        ! grep -q '^pass.*: [1-9]' "$results/${prefix##*/}"-mixed-*.verdict; then
        echo "FAIL  $prefix: fewer than $REQUIRED examples passed, or none with CPU and GPU workers mixed"
        failed=1
    fi
done
exit "$failed"
