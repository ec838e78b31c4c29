#!/usr/bin/env bats
# Every scenario's recorded trace must get the verdict that its source states. `make traces` records them.

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
    # shellcheck source=tests/gpu/scenario.bash
    . tests/gpu/scenario.bash
}

# judge_trace SOURCE VARIANT FORM
judge_trace() {
    local trace option stated options=() status=0 json=$BATS_TEST_TMPDIR/json report=$BATS_TEST_TMPDIR/report
    trace=tests/data/traces/$(recorded_trace "$@")
    if [[ ! -f $trace ]]; then
        echo "$trace is missing: record it on a GPU with make traces"
        return 1
    fi
    # The other options steer a live run, and the trace holds their effect.
    read -ra stated <<<"$(header "$1" options)"
    for option in "${stated[@]}"; do
        case $option in --fail-on=* | --error-exitcode=* | --suppressions=* | --baseline=*) options+=("$option") ;; esac
    done
    "$BUILD/bin/streamsan" report "${options[@]}" --json=- "$trace" >"$json" 2>"$report" || status=$?
    VARIANT=$2 tests/gpu/judge.sh "$1" "$3" "$json" "$status" "$report" || return
    if [[ $3 == bug ]] && only_warns "$1" "$json"; then
        echo "only a warning"
        return 1
    fi
}

# judge_traces VARIANT FORM: goes on after a failure, so that one run lists them all.
judge_traces() {
    local source departures judged=0 failed=0
    for source in $(scenario_sources '*'); do
        recorded_trace "$source" "$1" "$2" >/dev/null || continue
        [[ $(scenario_forms "$source") == *$2* ]] || continue
        judged=$((judged + 1))
        if ! departures=$(judge_trace "$source" "$1" "$2"); then
            echo "$source $2: $departures"
            failed=$((failed + 1))
        fi
    done
    echo "$failed of $judged failed"
    ((judged > 0 && failed == 0))
}

@test "each buggy form's trace gets its scenario's verdict" {
    judge_traces static bug
}

@test "each fixed or clean form's trace passes" {
    judge_traces static fixed
}

@test "without PTX, each recorded buggy form gets the same verdict from its machine code" {
    STREAMSAN=$BUILD/bin/streamsan has_nvdisasm || skip "no nvdisasm"
    judge_traces machine-code bug
}

@test "without PTX, each recorded fixed or clean form passes" {
    STREAMSAN=$BUILD/bin/streamsan has_nvdisasm || skip "no nvdisasm"
    judge_traces machine-code fixed
}

@test "only the machine-code variant may fall short of an error, and not into silence" {
    local source=scenarios/events/wait-on-wrong-event.cu json=$BATS_TEST_TMPDIR/json
    "$BUILD/bin/streamsan" report --fail-on=never --json="$json.error" tests/data/traces/wait-on-wrong-event.bug.trace
    jq '.findings[].severity = "warning"' "$json.error" >"$json.warning"
    jq '.findings = []' "$json.error" >"$json.silent"
    VARIANT=machine-code tests/gpu/judge.sh "$source" bug "$json.error" 66 /dev/null
    VARIANT=machine-code tests/gpu/judge.sh "$source" bug "$json.warning" 0 /dev/null
    [[ $(tests/gpu/judge.sh "$source" bug "$json.warning" 0 /dev/null) == *'missed: no error'* ]]
    [[ $(VARIANT=machine-code tests/gpu/judge.sh "$source" bug "$json.silent" 0 /dev/null) == *'missed: no warning'* ]]
    [[ $(VARIANT=machine-code tests/gpu/judge.sh "$source" fixed "$json.warning" 0 /dev/null) == *unexpected* ]]
}

@test "each recorded trace belongs to a scenario" {
    local source variant form expected=' ' trace
    for source in $(scenario_sources '*'); do
        for variant in static machine-code; do
            for form in $(scenario_forms "$source"); do
                expected+="$(recorded_trace "$source" "$variant" "$form" || true) "
            done
        done
    done
    while read -r trace; do
        echo "$trace"
        [[ $expected == *" $trace "* ]]
    done < <(find tests/data/traces -name '*.bug.trace' -printf '%P\n' -o -name '*.fixed.trace' -printf '%P\n')
}

@test "each scenario lies in a folder that the catalogue lists" {
    local source folder
    for source in $(scenario_sources); do
        folder=${source#scenarios/}
        echo "$source"
        grep -qF "| \`${folder%%/*}\` |" scenarios/README.md
    done
}

@test "a pattern chooses by name, and by folder only if it has a slash" {
    local pattern
    for pattern in wait-on-wrong-event wait-on-wrong-event.cu '*-wrong-event' events/wait-on-wrong-event; do
        [[ $(scenario_sources "$pattern") == scenarios/events/wait-on-wrong-event.cu ]]
    done
    [[ $(scenario_sources 'streams/*') == */ordered-only-by-free.cu* ]]
    [[ $(scenario_sources '*stream*') != */ordered-only-by-free.cu* ]]
    [[ $(scenario_sources starpu-no-wait) == scenarios/codelets/starpu-no-wait.cu ]]
}

@test "each scenario that is listed for mutation or for machine-code traces exists" {
    local name
    while read -r name; do
        echo "$name"
        [[ -n $(scenario_sources "$name") ]]
    done < <(grep -hv '^#' tests/gpu/mutants/scenarios.txt tests/gpu/machine-code-traces.txt)
}
