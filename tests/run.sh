#!/usr/bin/env bash
# run.sh UNIT_TEST...: the work behind `make test`. Runs the cmocka programs and the Bats files, and totals them.
set -uo pipefail

log=$BUILD/tests.tap
broken=0
: >"$log"
for program in "$@"; do
    CMOCKA_MESSAGE_OUTPUT=TAP "$program" 2>&1 | tee -a "$log" || broken=1
done
"$BATS" --tap --print-output-on-failure tests/cli/*.bats </dev/null | tee -a "$log" || broken=1

skip='^(not )?ok [0-9]+ .*# *(skip|SKIP)'
skipped=$(grep -cE "$skip" "$log")
passed=$(grep -vE "$skip" "$log" | grep -cE '^ok [0-9]')
failed=$(grep -vE "$skip" "$log" | grep -cE '^not ok [0-9]')
((failed || !broken)) || failed=1 # a program died before it could say so
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
