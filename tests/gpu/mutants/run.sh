#!/usr/bin/env bash
# run.sh PROGRAM RUN [SITE]: traces the fixed form without the wait at SITE, or else unchanged, listing its sites.
# Leaves RUN.{out,report,json,trace}, and in RUN.verdict the result and then the findings, if any.
set -euo pipefail

program=$1 run=$2 site=${3:-}
read -ra options <<<"${OPTIONS:-}"
limited=(timeout --kill-after=5 "${LIMIT:-60}")
if [[ -n $site ]]; then export MUTANT_DROP=$site; else export MUTANT_SITES=$run.sites; fi

"${limited[@]}" "$STREAMSAN" "${options[@]}" --log-file="$run.report" --json="$run.json" --trace="$run.trace" -- \
    "$program" fixed </dev/null >"$run.out" 2>&1 || true
# A pageable copy is advice about speed, and no report of a missing wait.
findings=$(jq -r '[.findings[] | select(.severity != "note" and .kind != "pageable-async-copy")
    | "\(.severity) \(.kind)"] | unique | join(", ")' "$run.json")

# Tracing changes the timing, so a mutant that passes for right gets a second chance to be wrong.
if [[ -n $site && -z $findings ]]; then
    "${limited[@]}" "$program" fixed </dev/null >>"$run.out" 2>&1 || true
fi

if [[ -n $site ]] && ! grep -q '^dropped: ' "$run.out"; then
    result=broken
elif grep -qx 'result: wrong' "$run.out"; then
    result=wrong
elif grep -q 'call failed with status' "$run.out"; then
    result=refused
elif grep -qx 'result: ok' "$run.out"; then
    result=right
else
    result=broken
fi
echo "$result $findings" >"$run.verdict"
