#!/usr/bin/env bash
# The work behind `make bench-exact`: each workload alone, under --exact and under memcheck, taking turns.
# Prints the median of ROUNDS runs. WORKLOADS chooses among streaming, launches and pytorch.
set -euo pipefail

rounds=${ROUNDS:-3}
python=${PYTHON:-python3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$NVCC" -O2 -arch="$GPU_ARCH" tests/bench/exact.cu -o "$scratch/exact"

# timed NAME COMMAND...
timed() {
    if ! "${@:2}" >"$scratch/output" 2>&1; then
        cat "$scratch/output" >&2
        exit 1
    fi
    sed -n 's/^time: //p' "$scratch/output" >>"$scratch/$1.times"
}

median() { sort -g "$scratch/$1.times" | sed -n "$(((rounds + 1) / 2))p"; }

compare() {
    local round
    rm -f "$scratch"/*.times
    for ((round = 0; round < rounds; round++)); do
        timed alone "${@:2}"
        timed exact "$STREAMSAN" --exact -- "${@:2}"
        timed memcheck compute-sanitizer --tool memcheck "${@:2}"
    done
    awk -v name="$1" -v alone="$(median alone)" -v exact="$(median exact)" -v memcheck="$(median memcheck)" 'BEGIN {
        printf "%-10s %10.1f %10.1f (%4.1fx) %10.1f (%4.1fx)\n", name, alone, exact, exact / alone, memcheck,
            memcheck / alone }'
}

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader | sed -n 1p
printf '%-10s %10s %18s %18s\n' microsec. alone --exact memcheck
for workload in ${WORKLOADS:-streaming launches pytorch}; do
    if [[ $workload != pytorch ]]; then
        compare "$workload" "$scratch/exact" "$workload"
    elif "$python" -c 'import importlib.util as u; assert u.find_spec("torch")' 2>/dev/null; then
        compare pytorch "$python" tests/bench/exact_step.py
    else
        echo "skip  pytorch: $python has no torch"
    fi
done
