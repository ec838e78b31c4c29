#!/usr/bin/env bash
# suite.sh build|test|record: the work behind `make scenarios`, `make test-gpu` and `make traces`, which set its
# environment. Each mode includes the ones before it.
set -euo pipefail

# shellcheck source=tests/gpu/scenario.bash
. tests/gpu/scenario.bash

MACHINE_CODE_PERCENT=90
mode=$1
passed=0 failed=0 skipped=0
programs=() runs=() exclusive_runs=()

die() {
    echo "$1" >&2
    exit 2
}

# Sets `sources` and `variants`. A misspelt name must not pass as an empty suite.
choose() {
    local patterns pattern variant twins
    read -ra variants <<<"${VARIANTS:-$ALL_VARIANTS}"
    for variant in "${variants[@]}"; do
        [[ " $ALL_VARIANTS " == *" $variant "* ]] || die "no variant '$variant': choose from $ALL_VARIANTS"
    done
    [[ $mode != record || " ${variants[*]} " == *\ @(static|machine-code)\ * ]] ||
        die "traces come from the static and machine-code variants"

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
    applicable=$(scenario_variants "$source")
    read -ra forms <<<"$(scenario_forms "$source")"
    for variant in "${variants[@]}"; do
        [[ " $applicable " == *" $variant "* ]] || continue
        # Naming the variants makes one pass serve both to record and as their whole live test.
        [[ $mode != record || -n $VARIANTS ]] || recorded_trace "$source" "$variant" fixed >/dev/null || continue
        if [[ $variant == machine-code && $reads_machine_code == false ]]; then
            skipped=$((skipped + ${#forms[@]}))
        else
            own+=("$variant")
        fi
    done
    ((${#own[@]})) || return 0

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

# keep_trace SOURCE VARIANT FORM FILE: even after a wrong verdict, which may be only the analysis's fault.
keep_trace() {
    local kept
    kept=$(recorded_trace "$1" "$2" "$3") && [[ -s $4 ]] || return 0
    install -D -m 644 "$4" "$TRACES/$kept"
    if "$STREAMSAN" dump "$4" | grep -F "$PWD/" >/dev/null; then echo "note: $kept holds the path $PWD"; fi
}

# Of the bugs that are errors with PTX, enough must be errors without. A part of the suite is too few to hold to that.
rate_machine_code() {
    local entry source variant form name bugs=0 errors=0 warned=()
    for entry in "${runs[@]}" "${exclusive_runs[@]}"; do
        read -r source variant form <<<"$entry"
        [[ "$variant $form $(header "$source" expect)" == 'machine-code bug error '* ]] || continue
        name=$(scenario_name "$source")
        bugs=$((bugs + 1))
        grep -qs '^pass ' "$RESULTS/$variant/$name.bug.verdict" || continue
        if only_warns "$source" "$RESULTS/$variant/$name.bug.json"; then
            warned+=("$name")
        else
            errors=$((errors + 1))
        fi
    done
    ((bugs)) || return 0
    ((${#warned[@]} == 0)) || echo "only a warning without PTX: ${warned[*]}"
    echo "without PTX, $errors of $bugs errors are still errors ($((100 * errors / bugs))%)"
    if [[ -z $SCENARIOS ]] && ((100 * errors < MACHINE_CODE_PERCENT * bugs)); then
        echo "FAIL  that is below $MACHINE_CODE_PERCENT%"
        failed=$((failed + 1))
    fi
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
        [[ $mode != record ]] || keep_trace "$source" "$variant" "$form" "${stems[index]}.trace"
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
reads_machine_code=true
if [[ $mode != build && $runnable == true && " ${variants[*]} " == *' machine-code '* ]] && ! has_nvdisasm; then
    echo "skip  the machine-code variant: streamsan doctor finds no nvdisasm"
    reads_machine_code=false
fi
for source in "${sources[@]}"; do plan "$source"; done

if ((${#programs[@]})) && ! build_programs "${programs[@]}"; then
    echo "FAIL  not every scenario could be built"
    failed=1
fi
[[ $mode != build ]] || exit "$failed"

built_at=$SECONDS
if ((${#runs[@]} + ${#exclusive_runs[@]})); then
    run_all
    rate_machine_code
    echo "built in $built_at s, ran in $((SECONDS - built_at)) s"
fi
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
