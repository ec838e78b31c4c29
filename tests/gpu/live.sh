#!/usr/bin/env bash
# live.sh SOURCE VARIANT FORM: runs one built scenario under streamsan and judges it.
# Leaves NAME.FORM.{report,out,json,trace,verdict} in $RESULTS/VARIANT, and prints the verdict.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

source=$1 variant=$2 form=$3
name=$(scenario_name "$source")
run=$RESULTS/$variant/$name.$form
limit=$(header "$source" limit)
limit=${limit:-${LIMIT:-60}}
scenario_command "$source" "$variant"

# The rest of the output may hold timings, so only the lines that the header names must match.
compare_with_run_alone() {
    local pattern
    pattern=$(header "$source" same-alone)
    [[ -n $pattern && $form == fixed ]] || return 0
    timeout --kill-after=5 "$limit" "${command[@]}" "$form" </dev/null >"$run.alone" 2>&1 || echo "it fails alone"
    if ! grep -qE -- "$pattern" "$run.alone"; then
        echo "alone it prints no line that matches '$pattern'"
    elif [[ $(grep -E -- "$pattern" "$run.alone") != "$(grep -E -- "$pattern" "$run.out")" ]]; then
        echo "it prints one thing alone and another when traced"
    fi
}

mkdir -p "${run%/*}"
rm -f "$run".*
status=0
timeout --kill-after=5 "$limit" env "${environment[@]}" "$STREAMSAN" "${options[@]}" --json="$run.json" \
    --trace="$run.trace" -- "${command[@]}" "$form" </dev/null >"$run.out" 2>"$run.report" || status=$?
took=$SECONDS
departures=$(
    # The status cannot tell: streamsan's own --timeout gives 124 too.
    ((took < limit)) || echo "stopped after $limit s"
    VARIANT=$variant tests/gpu/judge.sh "$source" "$form" "$run.json" "$status" "$run.report" "$run.out" ||
        (($? == 1)) || echo "the judge failed"
    compare_with_run_alone
)

if [[ -z $departures ]]; then
    echo "pass  $name $form ($variant, $took s)"
else
    echo "FAIL  $name $form ($variant, $took s): see $run.report"
    echo "        ${departures//$'\n'/$'\n'        }"
fi >"$run.verdict"
cat "$run.verdict"
