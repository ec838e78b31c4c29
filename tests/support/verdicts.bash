# What guard.bats and mpi.bats ask of a run.

bats_load_library bats-support
bats_load_library bats-assert
[[ -e $BUILD/lib/streamsan/libstreamsan-cupti.so ]] || skip "built without a CUDA toolkit"

report() { echo "$BATS_TEST_TMPDIR/report.json"; }

# trace ARG...: runs streamsan, with a limit so that a deadlock fails the test.
trace() { run timeout 60 "$BUILD/bin/streamsan" --json="$(report)" "$@"; }

assert_finished() {
    assert_output --partial finished
    assert_equal "$(jq .program.exit_status "$(report)")" 0
}

assert_no_finding() {
    assert_finished
    assert_equal "$(jq -c '[.findings[].message]' "$(report)")" '[]'
}

assert_fully_clean() {
    assert_no_finding
    assert_equal "$(jq -c '[.blind_spots[].what]' "$(report)")" '[]'
}

# assert_races SEVERITY CALL...: the findings are host races, by just these calls.
assert_races() {
    local severity=$1
    shift
    assert_finished
    assert_equal "$(jq -r '[.findings[] | "\(.severity) \(.kind)"] | unique[]' "$(report)")" "$severity host-race"
    assert_equal "$(jq -r '[.findings[].operations[].call | select(startswith("cu") | not)] | unique[]' "$(report)")" \
        "$(printf '%s\n' "$@" | LC_ALL=C sort)"
}

assert_blind_spot() {
    assert_regex "$(jq -r '.blind_spots[].what' "$(report)")" "$1"
}
