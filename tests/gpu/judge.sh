#!/usr/bin/env bash
# judge.sh SOURCE FORM JSON STATUS REPORT [OUTPUT]: checks one run, live or from a trace, against the scenario's header.
# REPORT is the text report; OUTPUT is what the program printed, which a trace does not hold.
# VARIANT is the build, static if unset. In machine-code, a bug may be a warning where its header says error.
# Prints each departure on a line of its own, and exits 1 if there is any.
set -euo pipefail

here=$(dirname "$0")
# shellcheck source=tests/gpu/scenario.bash
. "$here/scenario.bash"

if (($# < 5 || $# > 6)); then
    echo "usage: $0 SOURCE bug|fixed JSON STATUS REPORT [OUTPUT]" >&2
    exit 2
fi
source=$1 form=$2 json=$3 status=$4 report=$5 output=${6:-}
expect=$(header "$source" expect) count=$(header "$source" findings)

report_keys=(report ptx-report)
if [[ ${VARIANT:-} == machine-code ]]; then
    report_keys=(report)
    if [[ $form == bug ]] && only_warns "$source" "$json"; then expect="warning ${expect#error }" count=any; fi
fi

expected_status=0
if [[ $form == bug ]]; then
    [[ $expect != error\ * ]] || expected_status=66
    stated_status=$(header "$source" status)
    expected_status=${stated_status:-$expected_status}
fi
# A program that streamsan has to stop prints no result and has no exit status of its own.
ends_itself=true
if [[ $form == bug && ($expected_status == 124 || $(header "$source" options) == *--halt-on-error*) ]]; then
    ends_itself=false
fi

check_findings() {
    local marks=''
    if [[ $(header "$source" marks) != unchecked ]]; then
        marks=$(sed -n -E '/[^ ] +(\/\/|#) (first|second)\b/=' "$source" | tr '\n' ' ')
        [[ -n $marks || $expect == clean ]] || echo "the scenario marks no line as first or second"
    fi
    if [[ ! -s $json ]]; then
        echo "no JSON report"
        return
    fi
    jq -r -f "$here/verdict.jq" --arg file "${source##*/}" --arg form "$form" --arg expect "$expect" \
        --arg marks "$marks" --arg count "${count:-1}" --arg allow "$(header "$source" allow)" \
        --argjson ends_itself "$ends_itself" "$json" 2>&1 || echo "the JSON report cannot be read"
}

check_report() {
    local text key
    [[ $form == bug || $expect == clean ]] || return 0
    while read -r text; do
        ! grep -qF -- "$text" "$report" || echo "the report says '$text'"
    done < <(header "$source" report-lacks)
    while read -r text; do
        grep -qF -- "$text" "$report" || echo "the report does not say '$text'"
    done < <(for key in "${report_keys[@]}"; do header "$source" "$key"; done)
}

check_output() {
    [[ -n $output && $ends_itself == true ]] || return 0
    if ! grep -qE '^result: (ok|wrong)$' "$output"; then
        echo "the program printed no result"
    elif [[ $form == fixed ]] && grep -qx 'result: wrong' "$output"; then
        echo "the program's result is wrong"
    fi
}

departures=$(
    [[ $status == "$expected_status" ]] || echo "exit status $status instead of $expected_status"
    check_findings
    check_report
    check_output
)
[[ -n $departures ]] || exit 0
echo "$departures"
exit 1
