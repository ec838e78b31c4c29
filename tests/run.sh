#!/usr/bin/env bash
# run.sh TEST...: the work behind `make test`. Runs cmocka programs and Bats files, and totals them.
# --skip='NAME: WHY' stands for one that could not be built. With SKIPS=fail, any skip but for "no GPU" fails the run.
set -uo pipefail

if [[ ${SKIPS:-allow} != @(allow|fail) ]]; then
    echo "SKIPS is allow or fail, not '$SKIPS'" >&2
    exit 2
fi

log=$BUILD/tests.tap
broken=0 files=()
: >"$log"
for test in "$@"; do
    case $test in
    --skip=*) echo "# skip  ${test#*=}" | tee -a "$log" ;;
    *.bats) files+=("$test") ;;
    *) CMOCKA_MESSAGE_OUTPUT=TAP "$test" 2>&1 | tee -a "$log" || broken=1 ;;
    esac
done
if ((${#files[@]})); then
    "$BATS" --tap --print-output-on-failure "${files[@]}" </dev/null | tee -a "$log" || broken=1
fi

# A test that skipped itself, or a note on tests that never started.
skip='^(not )?ok [0-9]+ .*# *(skip|SKIP)|^# skip  '
skipped=$(grep -acE "$skip" "$log")
passed=$(grep -avE "$skip" "$log" | grep -acE '^ok [0-9]')
failed=$(grep -avE "$skip" "$log" | grep -acE '^not ok [0-9]')
((failed || !broken)) || failed=1 # a program died before it could say so

refused=
[[ ${SKIPS:-} != fail ]] || refused=$(grep -aE "$skip" "$log" | grep -avE '# skip .*no GPU$')
[[ -z $refused ]] || printf 'SKIPS=fail, and these did not run:\n%s\n' "$refused"
echo "$passed passed, $failed failed, $skipped skipped"
[[ $failed == 0 && -z $refused ]]
