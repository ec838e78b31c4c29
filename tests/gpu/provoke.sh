#!/usr/bin/env bash
# The work behind `make test-provoke`. Each lucky scenario must be right alone in every run, and wrong under
# --provoke=ID in 95% of them. Correct programs must stay right when they are delayed at random.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

results=${RESULTS:?}/provoke

# run_one SOURCE MODE NUMBER
run_one() {
    local stem program
    stem=$results/$(scenario_name "$1")
    program=$(scenario_program "$1" static)
    case $2 in
    report) set -- "$@" "$STREAMSAN" --json="$stem.json" "$program" bug ;;
    alone) set -- "$@" "$program" bug ;;
    provoked)
        set -- "$@" "$STREAMSAN" --provoke="$(jq -r '.findings[0].id' "$stem.json")" --provoke-from="$stem.json" \
            "$program" bug
        ;;
    correct) set -- "$@" "$STREAMSAN" --provoke --seed="$3" "$program" fixed ;;
    esac
    timeout -k 5 "${LIMIT:-60}" "${@:4}" >"$stem.$2.$3.out" 2>&1 </dev/null || true
}

# run_all MODE COUNT SOURCE...
run_all() {
    local source number
    for source in "${@:3}"; do
        for ((number = 1; number <= $2; number++)); do echo "$source $1 $number"; done
    done | xargs -r -P "$JOBS" -L 1 "$0"
}

runs_plainly() {
    ! is_script "$1" && [[ $(scenario_variants "$1") == *static* &&
        -z $(header "$1" launcher)$(header "$1" options)$(unmet_requirement "$1") ]]
}

# judge SOURCE MODE RESULT FEWEST COUNT
judge() {
    local name seen verdict=pass
    name=$(scenario_name "$1")
    seen=$(cat "$results/$name.$2".*.out | grep -cx "result: $3" || true)
    ((seen >= $4)) || verdict=FAIL
    printf '%s  %-40s %-9s %-5s in %d of %d\n' $verdict "$name" "$2" "$3" "$seen" "$5"
    if [[ $verdict == pass ]]; then passed=$((passed + 1)); else failed=$((failed + 1)); fi
}

if (($#)); then
    run_one "$@"
    exit
fi
if ! has_gpu || [[ -z $NVCC ]]; then
    echo "skip  test-provoke: it needs nvcc, and a GPU that nvidia-smi finds"
    exit 0
fi

read -ra patterns <<<"${SCENARIOS:-lucky/*}"
mapfile -t lucky < <(scenario_sources "${patterns[@]}")
if ((${#lucky[@]} == 0)); then
    echo "no scenario matches '$SCENARIOS'" >&2
    exit 2
fi
correct=("${lucky[@]}")
for source in $(scenario_sources 'clean-*'); do
    if runs_plainly "$source"; then correct+=("$source"); fi
done
programs=()
for source in "${correct[@]}"; do programs+=("$(scenario_program "$source" static)"); done
build_programs "${programs[@]}"

rm -rf "$results"
mkdir -p "$results"
seeds=$(((RUNS + 9) / 10)) passed=0 failed=0
run_all report 1 "${lucky[@]}"
run_all alone "$RUNS" "${lucky[@]}"
run_all provoked "$RUNS" "${lucky[@]}"
run_all correct "$seeds" "${correct[@]}"
for source in "${lucky[@]}"; do
    judge "$source" alone ok "$RUNS" "$RUNS"
    judge "$source" provoked wrong $((RUNS - RUNS / 20)) "$RUNS"
done
for source in "${correct[@]}"; do judge "$source" correct ok "$seeds" "$seeds"; done
echo "$passed passed, $failed failed; each run's output is in $results"
((failed == 0))
