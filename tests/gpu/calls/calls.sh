#!/usr/bin/env bash
# calls.sh CALLS: measures every kernel of each tour here, and gives the traces to the program that checks the rows.
# A tour with a `parts` line runs as that many processes, each with its share.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

folder=$RESULTS/calls
rm -rf "$folder"
mkdir -p "$folder"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE=1

for source in tests/gpu/calls/${TOURS:-*}-tour.py; do
    name=$(scenario_name "$source") parts=$(header "$source" parts) unmet=$(unmet_requirement "$source")
    if [[ -n $unmet ]]; then
        echo "skip  $name: it requires $unmet"
        continue
    fi
    for ((part = 0; part < ${parts:=1}; part++)); do
        timeout --kill-after=5 "${LIMIT:-180}" "$STREAMSAN" --exact --trace="$folder/$name-$part.trace" -- \
            "${PYTHON:-python3}" "$source" "$part" "$parts" </dev/null >"$folder/$name-$part.out" 2>&1 &
    done
done
wait

status=0
for output in "$folder"/*.out; do
    grep -qx 'result: ok' "$output" || { echo "FAIL  see $output" && status=1; }
done
"$1" "$folder"/*.trace | tee "$folder/summary"
exit "$status"
