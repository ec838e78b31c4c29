#!/usr/bin/env bash
# suite.sh build|test|record: the work behind `make scenarios`, `make test-gpu` and `make traces`, which set its
# environment. Each mode includes the ones before it.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

mode=$1
passed=0 failed=0 skipped=0
programs=() runs=() exclusive_runs=()

die() {
    echo "$1" >&2
    exit 2
}

# Sets `sources` and `variants`. A misspelt name must not pass as an empty suite.
choose() {
    local patterns pattern variant twins default_variants=$ALL_VARIANTS
    [[ $mode != record ]] || default_variants=static
    read -ra variants <<<"${VARIANTS:-$default_variants}"
    for variant in "${variants[@]}"; do
        [[ " $ALL_VARIANTS " == *" $variant "* ]] || die "no variant '$variant': choose from $ALL_VARIANTS"
    done
    [[ $mode != record || " ${variants[*]} " == *' static '* ]] || die "traces come from the static variant"

    read -ra patterns <<<"$SCENARIOS"
    for pattern in "${patterns[@]}"; do
        [[ -n $(scenario_sources "$pattern") ]] || die "no scenario matches '$pattern'"
    done
    mapfile -t sources < <(scenario_sources "${patterns[@]}")
    twins=$(printf '%s\n' "${sources[@]##*/}" | sed 's/\.[^.]*$//' | sort | uniq -d)
    [[ -z $twins ]] || die "two scenarios share a name: $twins"
}

# plan SOURCE: adds to `programs` and to `runs` or `exclusive_runs`, or else to `skipped`.
plan() {
    local source=$1 own=() variant applicable form forms unmet entries=()
    # Recording more variants than the one that is kept makes one pass serve as the whole live test too.
    [[ $mode != record || -n $VARIANTS ]] || is_recordable "$source" || return 0
    applicable=$(scenario_variants "$source")
    for variant in "${variants[@]}"; do
        [[ " $applicable " != *" $variant "* ]] || own+=("$variant")
    done
    ((${#own[@]})) || return 0
    read -ra forms <<<"$(scenario_forms "$source")"

    unmet=$(unmet_requirement "$source")
    if [[ -n $unmet || $runnable == false ]]; then
        [[ $runnable == false ]] || echo "skip  $(scenario_name "$source"): requires $unmet"
        skipped=$((skipped + ${#own[@]} * ${#forms[@]}))
        return
    fi
    for variant in "${own[@]}"; do
        is_script "$source" || programs+=("$(scenario_program "$source" "$variant")")
        for form in "${forms[@]}"; do entries+=("$source $variant $form"); done
    done
    if [[ $(header "$source" exclusive) == yes ]]; then
        exclusive_runs+=("${entries[@]}")
    elif is_script "$source" || [[ -n $(header "$source" limit) ]]; then
        runs=("${entries[@]}" "${runs[@]}") # the slow ones start first
    else
        runs+=("${entries[@]}")
    fi
}

# Sets `anonymous` to a command prefix under which the host's name is localhost, where this machine allows one.
hide_host_name() {
    local way
    for way in '--uts' '--uts --map-current-user --keep-caps'; do
        read -ra anonymous <<<"unshare $way"
        anonymous+=(sh -c 'hostname localhost && exec "$@"' sh)
        if "${anonymous[@]}" nvidia-smi -L >/dev/null 2>&1; then return; fi
    done
    anonymous=()
    echo "note: unshare --uts is not allowed here, so the traces hold this machine's name"
}

# keep_trace SOURCE FILE: even after a wrong verdict, which may be the analysis's fault and not the trace's.
keep_trace() {
    is_recordable "$1" && [[ -s $2 ]] || return 0
    mkdir -p "$TRACES"
    cp "$2" "$TRACES/"
    if grep -qaF "$PWD/" "$2"; then echo "note: ${2##*/} holds the path $PWD"; fi
}

# run_each JOBS RUN...: a run that leaves no verdict is counted as failed later.
run_each() {
    (($# > 1)) || return 0
    printf '%s\n' "${@:2}" | "${anonymous[@]}" xargs -P "$1" -L 1 tests/gpu/live.sh || true
}

run_all() {
    local all=("${runs[@]}" "${exclusive_runs[@]}") entry source variant form stems=() index failures=() anonymous=()
    for entry in "${all[@]}"; do
        read -r source variant form <<<"$entry"
        stems+=("$RESULTS/$variant/$(scenario_name "$source").$form")
    done
    rm -f "${stems[@]/%/.verdict}"
    [[ $mode != record ]] || hide_host_name
    run_each "$JOBS" "${runs[@]}"
    run_each 1 "${exclusive_runs[@]}"

    for index in "${!all[@]}"; do
        read -r source variant form <<<"${all[index]}"
        if grep -qs '^pass ' "${stems[index]}.verdict"; then
            passed=$((passed + 1))
        else
            failures+=("${stems[index]#"$RESULTS/"}")
        fi
        [[ $mode != record || $variant != static ]] || keep_trace "$source" "${stems[index]}.trace"
    done
    failed=$((failed + ${#failures[@]}))
    ((${#failures[@]} == 0)) || echo "failed, with their files in $RESULTS: ${failures[*]}"
}

runnable=true
if [[ $mode != build ]] && ! has_gpu; then
    [[ $mode != record ]] || die "traces are recorded on an NVIDIA GPU, and nvidia-smi finds none"
    echo "skip  every scenario: nvidia-smi finds no GPU"
    runnable=false
fi
if [[ $mode != build && $runnable == true ]]; then
    command -v "$STREAMSAN" >/dev/null || die "cannot run $STREAMSAN"
    command -v jq >/dev/null || die "the scenarios are judged with jq, which is not installed"
fi

choose
for source in "${sources[@]}"; do plan "$source"; done

if ((${#programs[@]})) && ! build_programs "${programs[@]}"; then
    echo "FAIL  not every scenario could be built"
    failed=1
fi
[[ $mode != build ]] || exit "$failed"

built_at=$SECONDS
if ((${#runs[@]} + ${#exclusive_runs[@]})); then
    run_all
    echo "built in $built_at s, ran in $((SECONDS - built_at)) s"
fi
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
