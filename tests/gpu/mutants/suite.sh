#!/usr/bin/env bash
# The work behind `make test-mutants`, which sets its environment. README.md states the rules.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

results=${RESULTS:?}/mutants
programs=() mutants=()
failed=0
declare -A places=() total=() reported=()

die() {
    echo "$1" >&2
    exit 2
}

choose() {
    local patterns source unmet path
    read -ra patterns <<<"$SCENARIOS"
    while read -r source; do
        grep -qx "$(scenario_name "$source")" tests/gpu/mutants/scenarios.txt || continue
        unmet=$(unmet_requirement "$source")
        path=${source#scenarios/}
        if [[ -n $unmet ]]; then
            echo "skip  $(scenario_name "$source"): requires $unmet"
        else
            programs+=("$BUILD/mutants/${path%.*}")
        fi
    done < <(scenario_sources "${patterns[@]}")
    ((${#programs[@]})) || die "no scenario in tests/gpu/mutants/scenarios.txt matches '$SCENARIOS' and can run here"
}

# Reads "PROGRAM RUN [SITE]" lines. A run that leaves no verdict counts as broken.
run_each() { xargs -r -P "$JOBS" -L 1 tests/gpu/mutants/run.sh || true; }
verdict() { cat "$1.verdict" 2>/dev/null || echo broken; }

# frames PROGRAM SITE: a line "FUNCTION<tab>FILE:LINE" for each frame, innermost first.
frames() { tr , '\n' <<<"$2" | addr2line --functions --demangle --basenames -e "$1" | paste - -; }

# plan PROGRAM: adds a mutant for each site that the unchanged program reached.
plan() {
    local program=$1 name=${1##*/} number=0 call site stack
    if [[ $(verdict "$results/$name") != 'right ' ]]; then
        echo "FAIL  $name, unchanged: $(verdict "$results/$name"); see $results/$name.*"
        failed=$((failed + 1))
        return
    fi
    while read -r call site; do
        stack=$(frames "$program" "$site")
        # Every scenario fills its buffers this way, and pageable-upload-still-pending covers that wait.
        [[ $stack != new_device\(* ]] || continue
        number=$((number + 1))
        mutants+=("$program $results/$name.$number $site")
        places[$results/$name.$number]="$call at $(grep -oE '[^[:space:]]+\.cu:[0-9]+' <<<"$stack" | paste -sd' ')"
    done < <(awk '!seen[$0]++' "$results/$name.sites")
}

judge() {
    local run=$1 result findings
    read -r result findings < <(verdict "$run")
    total[$result]=$((${total[$result]:-0} + 1))
    if [[ $result == broken || ($result == wrong && -z $findings) ]]; then
        echo "FAIL  ${run##*/} is $result${findings:+ with $findings}: without ${places[$run]}; see $run.*"
        failed=$((failed + 1))
    elif [[ -z $findings ]]; then
        echo "quiet ${run##*/} is $result: without ${places[$run]}"
    else
        reported[$result ${findings%% *}]=$((${reported[$result ${findings%% *}]:-0} + 1))
    fi
}

print_totals() {
    local result errors warnings format='%-8s %8s %8s %8s %11s\n'
    # shellcheck disable=SC2059 # the heading and the rows share it
    {
        printf "$format" result mutants error warning unreported
        for result in wrong right refused; do
            errors=${reported[$result error]:-0} warnings=${reported[$result warning]:-0}
            printf "$format" "$result" "${total[$result]:-0}" "$errors" "$warnings" \
                $((${total[$result]:-0} - errors - warnings))
        done
    }
}

if ! has_gpu; then
    echo "skip  every mutant: nvidia-smi finds no GPU"
    exit 0
fi
command -v "$STREAMSAN" >/dev/null || die "cannot run $STREAMSAN"
command -v jq >/dev/null || die "the mutants are judged with jq, which is not installed"

choose
build_programs "${programs[@]}"
rm -rf "$results"
mkdir -p "$results"
for program in "${programs[@]}"; do echo "$program $results/${program##*/}"; done | run_each
for program in "${programs[@]}"; do plan "$program"; done
((${#mutants[@]})) || die "the chosen scenarios have no wait to drop"
printf '%s\n' "${mutants[@]}" | run_each
for mutant in "${mutants[@]}"; do
    read -r _ run _ <<<"$mutant"
    judge "$run"
done
print_totals
echo "${#mutants[@]} mutants of ${#programs[@]} scenarios, $failed failed, in $SECONDS s"
((failed == 0))
