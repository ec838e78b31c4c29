#!/usr/bin/env bash
# The work behind `make test-luck`, which sets its environment: scenarios and real programs must give the same findings
# however fast their streams and threads are.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

results=${RESULTS:?}/luck
export PAUSER=$BUILD/luck/pause.so

# With a source and a form, it runs just that.
if (($#)); then
    scenario_command "$1" static
    [[ $1 != tests/*.cu ]] || command[-1]=$BUILD/programs/$(scenario_name "$1")
    PAUSER=$(realpath "$PAUSER") exec env "${environment[@]}" tests/gpu/luck/compare.sh "$results/$(scenario_name "$1").$2" \
        "${options[@]}" -- "${command[@]}" "$2"
fi

list_sources() {
    local patterns pattern
    read -ra patterns <<<"$SCENARIOS"
    [[ -n $PROGRAMS && -z $SCENARIOS ]] || scenario_sources "${patterns[@]}"
    [[ -z $SCENARIOS || -n $PROGRAMS ]] || return 0
    read -ra patterns <<<"${PROGRAMS:-*}"
    for pattern in "${patterns[@]}"; do
        find tests/gpu/programs \( -name "$pattern.py" -o -name "$pattern.cu" \) ! -name program.py
    done | sort -u
}

# why_skipped SOURCE
why_skipped() {
    if [[ $(header "$1" exclusive) == yes || $(header "$1" options) == *--@(timeout|halt-on-error|provoke)* ]]; then
        echo "its verdict depends on time"
    elif [[ " $(scenario_variants "$1") " != *' static '* ]]; then
        echo "it has no static variant"
    else
        unmet_requirement "$1" | sed 's/^/requires /'
    fi
}

if ! has_gpu; then
    echo "skip  every scenario and program: nvidia-smi finds no GPU"
    exit 0
fi
targets=("$PAUSER") runs=() skipped=0
while read -r source; do
    reason=$(why_skipped "$source")
    if [[ -n $reason ]]; then
        echo "skip  $(scenario_name "$source"): $reason"
        skipped=$((skipped + 1))
        continue
    fi
    case $source in
    scenarios/*.cu) targets+=("$(scenario_program "$source" static)") ;;
    *.cu) targets+=("$BUILD/programs/$(scenario_name "$source")") ;;
    esac
    runs+=("$source fixed")
    [[ -z $(header "$source" bug)$(header "$source" expect | grep -vx clean) ]] || runs+=("$source bug")
done < <(list_sources)
if ((${#runs[@]} == 0)); then
    echo "nothing to run for SCENARIOS='$SCENARIOS' and PROGRAMS='$PROGRAMS'" >&2
    exit 2
fi

rm -rf "$results"
mkdir -p "$results"
build_programs "${targets[@]}" || true # what is not built has no report
printf '%s\n' "${runs[@]}" | xargs -P "$JOBS" -L 1 "$0" | tee "$results/verdicts" || true
passed=$(grep -c '^pass ' "$results/verdicts" || true)
echo "$passed passed, $((${#runs[@]} - passed)) failed, $skipped skipped in $SECONDS s"
((passed == ${#runs[@]}))
