#!/usr/bin/env bats
# Several processes under one command: the order in which their records reach the analysis.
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
