#!/usr/bin/env bash
# The work behind `make test-programs`, which sets its environment. README.md states the rules.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

results=${RESULTS:?}/programs
scripts=() compiled=()
passed=0 failed=0 skipped=0 warnings=0 bugs=0 bugs_as_errors=0 bugs_as_warnings=0

die() {
    echo "$1" >&2
    exit 2
}

choose() {
    local patterns pattern source unmet
    read -ra patterns <<<"${PROGRAMS:-*}"
    for pattern in "${patterns[@]}"; do
        [[ -n $(find tests/gpu/programs -name "$pattern.py" -o -name "$pattern.cu") ]] || die "no program matches '$pattern'"
    done
    while read -r source; do
        unmet=$(unmet_requirement "$source")
        if [[ -n $unmet ]]; then
            echo "skip  $(scenario_name "$source"): requires $unmet"
            skipped=$((skipped + 1))
        elif is_script "$source"; then
            scripts+=("$source")
        else
            compiled+=("$source")
        fi
    done < <(for pattern in "${patterns[@]}"; do
        find tests/gpu/programs \( -name "$pattern.py" -o -name "$pattern.cu" \) ! -name program.py
    done | sort -u)
}

runs_bug() { [[ ${BUGS:-} != no && -n $(header "$1" bug) ]]; }

list_runs() {
    local source
    for source in "$@"; do
        printf '%s\n' "$source fixed" "$source alone"
        if runs_bug "$source"; then echo "$source bug"; fi
    done
}

# The scripts run while the others compile. One that does not compile fails for want of a result.
run_all() {
    local names=("${compiled[@]##*/}") targets
    targets=("${names[@]/#/$BUILD/programs/}")
    {
        list_runs "${scripts[@]}"
        ((${#targets[@]} == 0)) || build_programs "${targets[@]%.cu}" >&2 || true
        list_runs "${compiled[@]}"
    } | xargs -r -P "$JOBS" -L 1 tests/gpu/programs/run.sh
}

# departures RUN: prints each way in which the correct form's two runs are not as they should be.
departures() {
    local mode status
    for mode in alone fixed; do
        read -r status _ <"$1.$mode.status"
        ((status == 0)) || echo "exit status $status ($mode)"
    done
    grep -q '^result: ok' "$1.alone.out" || echo "no right result alone"
    # --confirm may run the program twice.
    [[ $(grep '^result: ' "$1.alone.out") == "$(grep '^result: ' "$1.fixed.out" | sort -u)" ]] ||
        echo "one result alone and another when traced"
    jq -r '(select(.complete | not) | "the trace is not complete"),
        (.findings[] | select(.severity == "error") | "error \(.kind): \(.message)"),
        (.blind_spots[] | select(.what | test("not modelled|operands are not all known")) | .what)' "$1.fixed.json" 2>/dev/null ||
        echo "no JSON report"
}

# bug_severity RUN: the worst among the findings that the correct form lacks, if there is one.
bug_severity() {
    jq -r --slurpfile fixed "$1.fixed.json" '[$fixed[0].findings[].id] as $known
        | [.findings[] | select(.severity != "note" and .kind != "pageable-async-copy" and (.id | IN($known[]) | not))
           | .severity] | min // empty' "$1.bug.json" 2>/dev/null || true
}

judge() {
    local source=$1 name run problems kinds details severity seconds
    name=$(scenario_name "$source")
    run=$results/$name
    mapfile -t problems < <(departures "$run")
    mapfile -t kinds < <(jq -r '.findings[] | select(.severity == "warning") | .kind' "$run.fixed.json" 2>/dev/null)
    warnings=$((warnings + ${#kinds[@]}))
    read -r _ seconds <"$run.fixed.status"
    details="$seconds s"
    ((${#kinds[@]} == 0)) || details+="; warnings:$(printf '%s\n' "${kinds[@]}" | sort | uniq -c | tr -s ' \n' ' ')"
    details=${details% }

    if runs_bug "$source"; then
        severity=$(bug_severity "$run")
        bugs=$((bugs + 1))
        details+="; bug: ${severity:-missed}"
        case $severity in
        error) bugs_as_errors=$((bugs_as_errors + 1)) ;;
        warning) bugs_as_warnings=$((bugs_as_warnings + 1)) ;;
        *) problems+=("not reported: $(header "$source" bug)") ;;
        esac
        [[ $severity != warning || $(header "$source" bug-is) != error ]] ||
            problems+=("only a warning, which passes the gate: $(header "$source" bug)")
    fi

    if ((${#problems[@]} == 0)); then
        echo "pass  $name ($details)"
        passed=$((passed + 1))
    else
        echo "FAIL  $name ($details): see $run.*"
        printf '        %s\n' "${problems[@]}"
        failed=$((failed + 1))
    fi
}

if ! has_gpu; then
    echo "skip  every program: nvidia-smi finds no GPU"
    exit 0
fi
command -v "$STREAMSAN" >/dev/null || die "cannot run $STREAMSAN"
command -v jq >/dev/null || die "the programs are judged with jq, which is not installed"

choose
rm -rf "$results"
mkdir -p "$results"
run_all
for source in "${scripts[@]}" "${compiled[@]}"; do judge "$source"; done
((bugs == 0)) || echo "of $bugs removed waits, $bugs_as_errors gave an error and $bugs_as_warnings a warning"
echo "$passed passed, $failed failed, $skipped skipped in $SECONDS s; $warnings warnings on correct programs"
((failed == 0))
