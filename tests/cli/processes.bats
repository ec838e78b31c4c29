#!/usr/bin/env bats
# Several processes under one command: the order in which their records reach the analysis, and what they share.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

# assert_alternating TRACE: the memsets of take_turns come from its two processes in turn.
assert_alternating() {
    streamsan dump "$1" | awk '$1 == "SWITCH" { process = $2 } $1 == "TRANSFER" { print process }' >owners
    assert_equal "$(wc -l <owners) calls in $(uniq owners | wc -l) turns" '10000 calls in 10000 turns'
}

@test "processes that take turns appear in turn" {
    live --trace=t.trace take_turns
    assert_success
    assert_alternating t.trace
}

@test "they do so in lockstep" {
    live --halt-on-error --trace=t.trace take_turns
    assert_success
    assert_alternating t.trace
}

@test "they do so when both have ended long before their records are read" {
    needs_probes
    mkfifo slow
    # The command cannot read a ring until it has opened its trace.
    streamsan --trace=slow sh -c "'$app' take_turns && touch ended" 3>&- &
    await test -e ended
    cat slow >t.trace
    wait $!
    assert_alternating t.trace
}

@test "an image ends before the one that it execs begins" {
    live --trace=t.trace start flood exec start correct
    assert_success
    assert_equal "$(streamsan dump t.trace | grep -oE '^PROCESS(_END)?' | xargs)" 'PROCESS PROCESS_END PROCESS PROCESS_END'
}

# assert_shared WAY ORDER FINDINGS: live, and from a trace of each process.
assert_shared() {
    local findings='[.findings[] | [.kind, .operations[].stack[0].function]]'
    needs_probes
    run streamsan --json=live.json "${app%/*}/sharer" "$1" "$2"
    assert_json live.json "$findings" "$3"
    streamsan --record="$1-$2" "${app%/*}/sharer" "$1" "$2"
    run streamsan report --json=saved.json "$1-$2"
    assert_json saved.json "$findings" "$3"
}

@test "processes that share memory are checked together, and the report names both" {
    for way in handle descriptor; do
        assert_shared "$way" waits '[]'
        assert_shared "$way" races '[["stream-race","give","take"]]'
        assert_equal "$(grep -c '^    in process' <<<"$output")" 2
        assert_json live.json '.findings[0] | .operations[0].process.pid | numbers | . != 0' true
    done
}

@test "a use after the exporter's exit is an error, but not of virtual memory" {
    assert_shared handle leaves '[["use-after-free","take","give"]]'
    assert_shared descriptor leaves '[]'
}
