#!/usr/bin/env bash
# audit.sh AUDIT [OPTION]: measures every kernel of each workload here, and gives the traces to the audit program.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

KERNELS_WANTED=200 PERCENT_WANTED=90
folder=$RESULTS/audit
rm -rf "$folder"
mkdir -p "$folder"
export OMP_NUM_THREADS=1 XLA_PYTHON_CLIENT_PREALLOCATE=false

started=()
for source in tests/gpu/audit/*-*.py; do
    name=$(scenario_name "$source")
    unmet=$(unmet_requirement "$source")
    if [[ -n $unmet ]]; then
        echo "skip  $name: it requires $unmet"
        continue
    fi
    started+=("$name")
    timeout --kill-after=5 "${LIMIT:-180}" "$STREAMSAN" --exact --trace="$folder/$name.trace" -- "${PYTHON:-python3}" \
        "$source" </dev/null >"$folder/$name.out" 2>&1 &
done
wait

for name in "${started[@]}"; do
    if ! grep -qx 'result: ok' "$folder/$name.out"; then
        echo "FAIL  $name: see $folder/$name.out"
        exit 1
    fi
done
((${#started[@]})) || exit 0
"$@" "$folder"/*.trace | tee "$folder/summary"

kernels=$(sed -n 's/ distinct kernels.*//p' "$folder/summary")
percent=$(sed -n "s/^PyTorch's own: [^(]*(\\([0-9]*\\)%.*/\\1/p" "$folder/summary")
if ((kernels < KERNELS_WANTED || percent < PERCENT_WANTED)); then
    echo "FAIL  that is short of $KERNELS_WANTED kernels, or of $PERCENT_WANTED% complete for PyTorch's own"
    exit 1
fi
while read -r name percent; do
    if ((percent < PERCENT_WANTED)); then
        echo "FAIL  in $name, fewer than $PERCENT_WANTED% of launches can give an error"
        exit 1
    fi
done < <(sed -n -E 's/^((gpt2|bert|resnet)-step)\.trace: .*\(([0-9]+)%\)$/\1 \3/p' "$folder/summary")
