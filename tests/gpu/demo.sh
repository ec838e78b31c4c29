#!/usr/bin/env bash
# The work behind `make demo`: shows the report on one bug, and exits 0 if it is the right one.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

name=double-buffer-refilled-early
source=scenarios/events/$name.cu
run=$RESULTS/demo
mkdir -p "$RESULTS"
rm -f "$run".*

if has_gpu && [[ -n $NVCC ]]; then
    echo "demo: running the bug in $source live on this machine's GPU"
    build_programs "$(scenario_program "$source" static)"
    scenario_command "$source" static
    demo=("$STREAMSAN" --json="$run.json" -- "${command[@]}" bug)
else
    echo "demo: a live run needs a GPU and nvcc, so this reports a trace of $source that was recorded on a GPU"
    demo=("$STREAMSAN" report --json="$run.json" "$TRACES/$name.bug.trace")
fi

printf '$ %s\n\n' "${demo[*]}"
status=0
"${demo[@]}" 2>&1 | tee "$run.report" || status=$?
echo
if ! tests/gpu/judge.sh "$source" bug "$run.json" "$status" "$run.report"; then
    echo "demo: streamsan did not report the bug as it should" >&2
    exit 1
fi
echo "demo: streamsan found the bug, and exited with $status"
