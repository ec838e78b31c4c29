#!/usr/bin/env bash
# run.sh SOURCE alone|fixed|bug: runs one program, traced unless alone.
# Leaves NAME.MODE.{out,status}, and for a traced run {report,json,trace}, in $RESULTS/programs.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

source=$1 mode=$2
name=$(scenario_name "$source")
run=$RESULTS/programs/$name.$mode

read -ra command <<<"$(header "$source" launcher)"
if is_script "$source"; then command+=("${PYTHON:-python3}" "$source"); else command+=("$BUILD/programs/$name"); fi
if [[ $mode == alone ]]; then
    command+=(fixed)
else
    read -ra options <<<"${OPTIONS:-}"
    command=("$STREAMSAN" "${options[@]}" --log-file="$run.report" --json="$run.json" --trace="$run.trace" --
        "${command[@]}" "$mode")
fi

# The programs run side by side, so a pool of threads in each would only crowd the cores.
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
status=0
timeout --kill-after=5 "${LIMIT:-180}" "${command[@]}" </dev/null >"$run.out" 2>&1 || status=$?
echo "$status $SECONDS" >"$run.status"
