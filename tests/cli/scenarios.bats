#!/usr/bin/env bats
# Every scenario's recorded trace must get the verdict that its source states. `make traces` records them.

setup() {
    cd "$BATS_TEST_DIRNAME/../.." || return
    # shellcheck source=tests/gpu/scenario.bash
    . tests/gpu/scenario.bash
}

# judge_trace SOURCE FORM
judge_trace() {
    local trace option stated options=() status=0 json=$BATS_TEST_TMPDIR/json report=$BATS_TEST_TMPDIR/report
    trace=tests/data/traces/$(scenario_name "$1").$2.trace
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
    tests/gpu/judge.sh "$1" "$2" "$json" "$status" "$report"
}

# judge_traces FORM: goes on after a failure, so that one run lists them all.
judge_traces() {
    local source departures judged=0 failed=0
    for source in $(scenario_sources '*'); do
        is_recordable "$source" || continue
        [[ $(scenario_forms "$source") == *$1* ]] || continue
        judged=$((judged + 1))
        if ! departures=$(judge_trace "$source" "$1"); then
            echo "$source $1: $departures"
            failed=$((failed + 1))
        fi
    done
    echo "$failed of $judged failed"
    ((judged > 0 && failed == 0))
}

@test "each buggy form's trace gets its scenario's verdict" {
    judge_traces bug
}

@test "each fixed or clean form's trace passes" {
    judge_traces fixed
}

@test "each recorded trace belongs to a scenario" {
    local source form expected=' ' trace
    for source in $(scenario_sources '*'); do
        is_recordable "$source" || continue
        for form in $(scenario_forms "$source"); do expected+="$(scenario_name "$source").$form.trace "; done
    done
    for trace in tests/data/traces/*.{bug,fixed}.trace; do
        echo "$trace"
        [[ $expected == *" ${trace##*/} "* ]]
    done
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

@test "each scenario that is listed for mutation exists" {
    local name
    while read -r name; do
        echo "$name"
        [[ -n $(scenario_sources "$name") ]]
    done < <(grep -v '^#' tests/gpu/mutants/scenarios.txt)
}
