#!/usr/bin/env bats
# What a report says of packages, pools of threads and test suites.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

install_packages() {
    needs_probes
    mkdir -p env/site-packages/torch
    cp "$BATS_TEST_DIRNAME/reports/driver.py" env/site-packages/torch/__init__.py
    cp "$BATS_TEST_DIRNAME/reports/spiller.py" env/site-packages
    cp "$BATS_TEST_DIRNAME"/reports/{train,test_fills}.py .
    export PYTHONPATH=$PWD/env/site-packages
}

# train CASE [OPTION...]
train() {
    install_packages
    run timeout 60 streamsan --json=r.json "${@:2}" python3 train.py "$1"
    assert_line finished
}

# marked FILE TEXT: the place whose line ends in that comment.
marked() { echo "$1:$(grep -n "# $2\$" "$BATS_TEST_DIRNAME/reports/$1" | cut -d: -f1)"; }

needs_pytest() {
    install_packages
    /usr/bin/python3 -c 'import pytest, xdist' || skip "no pytest-xdist"
}

@test "two races in a package are two findings, at the package's lines and then the user's" {
    train package_races
    assert_json r.json '.findings | length' 2
    assert_line "    $(marked spiller.py restore) in spill:  torch.fill(first)  # restore"
    assert_line "      called from $(marked train.py 'round trip') in package_races:  spiller.round_trip()  # round trip"
    assert_line --regexp "fix: add t.wait_stream.s. after $(marked spiller.py spill) and before $(marked spiller.py restore),"
    assert_line --regexp "fix: add t.wait_stream.s. after $(marked spiller.py stage) and before $(marked spiller.py 'hand back'),"
    assert_line --regexp "^    memset writes, $(marked spiller.py spill) "
    assert_line --partial "device memory allocated at $(marked spiller.py allocate)"
    refute_output --partial __init__.py
}

@test "a race that the user's stream causes is one finding, at the user's lines" {
    train user_chooses
    assert_json r.json '[.findings[] | .count, .former_ids]' '[2,[]]'
    assert_line --regexp "fix: .* after line $(marked train.py 'on the side' | cut -d: -f2) and before line "
    assert_line "      by way of $(marked spiller.py 'first layer') in forward"
}

@test "JSON has the whole stack, and --full-stacks prints it" {
    train package_races --full-stacks
    assert_json r.json '.findings[0].operations[0].stack[0].function' spill
    assert_json r.json '[.findings[0].operations[0].full_stack[] | select(.module == "[python]").function]' \
        '["fill","spill","round_trip","package_races","<module>"]'
    assert_line --regexp 'called from env/site-packages/torch/__init__.py:[0-9]+ in fill$'
    assert_line --regexp 'called from .*(PyEval|python3)'
}

@test "SARIF puts a package's race at the user's line, and relates the package's" {
    train package_races --sarif=r.sarif
    assert_json r.sarif '[.runs[0].results[0] | (.locations, .relatedLocations)[].physicalLocation.artifactLocation.uri]' \
        '["train.py","train.py","env/site-packages/spiller.py","env/site-packages/spiller.py"]'
    assert_json r.sarif '.runs[0].results[0].partialFingerprints | keys' '["streamsanId/v1"]'
}

@test "what version 1 accepted by id is accepted still" {
    local old=$root/tests/data/formats/1/python
    train package_races --baseline="$old/baseline.json"
    assert_success
    assert_line 'streamsan: baseline: 2 known findings not shown, 0 no longer seen'
    train package_races --suppressions="$old/known.supp"
    assert_success
    run -0 streamsan report --baseline="$old/baseline.json" "$old/run.trace"
    run -0 streamsan report --suppressions="$old/known.supp" "$old/run.trace"
}

@test "a new baseline tells a package's two races apart" {
    train package_races
    jq '.findings |= [.[0]] | .findings[0].id = .findings[0].former_ids[0]' r.json >forged.json
    jq '.findings |= [.[0]]' r.json >half.json
    train package_races --baseline=half.json
    assert_line --partial 'streamsan: 1 error'
    train package_races --baseline=forged.json
    assert_line --partial 'streamsan: 2 errors'
}

@test "races that one wait would cure are shown as one, and counted each" {
    train one_cause
    assert_failure 66
    assert_json r.json '.findings | length' 4
    assert_equal "$(grep -c '^error' <<<"$output")" 2
    assert_line --regexp "^    error.stream-race. [0-9a-f]{8}: write at $(marked train.py 'b early'), then write at $(marked train.py 'b late')\$"
    assert_line --partial 'streamsan: 4 errors'
    train one_cause --verbose
    assert_equal "$(grep -c '^error' <<<"$output")" 4
}

@test "a wait in a loop also cures the races of later turns" {
    train one_cause_in_two_turns
    assert_json r.json '.findings | length' 3
    assert_equal "$(grep -c '^error.*  (id' <<<"$output")" 1
}

@test "a group goes on without an accepted leader" {
    train one_cause
    echo "*:id=$(jq -r '.findings[0].id' r.json)" >known.supp
    train one_cause --suppressions=known.supp
    assert_equal "$(grep -c '^error' <<<"$output") $(grep -c '^    error' <<<"$output")" '2 1'
}

@test "work on autograd's thread names its node and the line that called backward, also after an exception" {
    train backward
    assert_line --regexp "^    $(marked train.py backward) in backward.<locals>.<lambda>:|^    $(marked train.py backward) in <lambda>:"
    assert_line '    in the backward node MmBackward0'
    assert_line --regexp 'fix: .*after line [0-9]+ .MmBackward0. and before line'
    assert_json r.json '.findings[0].operations[0] | [.backward_node, .stack[0].waiting]' '["MmBackward0",true]'
    refute_output --partial libtorch_cpu
}

@test "an access on an OpenMP worker names the line that waits for it" {
    train worker_reads
    assert_line "    $(marked train.py sum) in worker_reads:  kernels.read_on_worker(start)  # sum"
    assert_line '    that line waits for a thread of OpenMP'
}

@test "so does one for a script's top level" {
    install_packages
    sed -n '/^def worker_reads/,/^$/s/^    //p' train.py >body.py
    { sed '/^def /,$d' train.py && cat body.py; } >top.py
    run -66 streamsan python3 top.py
    assert_line --regexp '^    top.py:[0-9]+ in <module>:  kernels.read_on_worker'
}

@test "one race is one finding across an OpenMP team" {
    needs_probes
    run -66 streamsan --json=r.json "$BUILD/tests/reports/openmp"
    assert_json r.json '[.findings[] | .count, (.repeats | length)]' '[4,0]'
    assert_line --regexp '^GOMP_parallel in .*/libgomp'
    run -66 streamsan --baseline=r.json "$BUILD/tests/reports/openmp" more
    assert_line --partial 'streamsan: 1 error'
    assert_output --partial race_elsewhere
}

@test "a finding names its pytest tests, with parameters and fixtures, in every output" {
    needs_pytest
    run -66 streamsan --json=r.json --sarif=r.sarif --junit=r.xml /usr/bin/python3 -m pytest -q test_fills.py
    assert_json r.json '[.findings[].tests]' \
        '[["test_fills.py::test_race[<a&b>]","test_fills.py::test_race[plain]"],["test_fills.py::test_fixture"]]'
    assert_json r.json '[.findings[1].operations[].test.phase]' '["setup","call"]'
    assert_line '  in the test test_fills.py::test_race[<a&b>]'
    assert_line --regexp '^  (and in|in the test) test_fills.py::test_race.plain.$'
    assert_line "    in a fixture's setup for test_fills.py::test_fixture"
    assert_json r.sarif '.runs[0].results[1].properties.tests[0]' test_fills.py::test_fixture
    run python3 -c 'import xml.etree.ElementTree as e; print(*(c.get("name") for c in e.parse("r.xml").iter("testcase")), sep="\n")'
    assert_line --regexp '^stream-race [0-9a-f]{8} in test_fills.py::test_race.<a&b>.$'
}

@test "ids and tests are the same however pytest is started" {
    needs_pytest
    run -66 streamsan --json=module.json /usr/bin/python3 -m pytest -q test_fills.py
    printf '%s\n' '#!/usr/bin/python3' 'import sys, pytest' 'sys.exit(pytest.console_main())' >env/pytest
    chmod +x env/pytest
    run -66 streamsan --json=script.json env/pytest -q test_fills.py
    run -0 streamsan --record=traces env/pytest -q -n 2 test_fills.py
    run -66 streamsan report --json=xdist.json traces
    local query='[.findings[] | [.id, (.tests | sort)]] | sort'
    assert_json script.json "$query" "$(jq -c "$query" module.json)"
    assert_json xdist.json "$query" "$(jq -c "$query" module.json)"
}

@test "a finding names its test of ctest, under a launcher too" {
    needs_probes
    command -v ctest >/dev/null || skip "no ctest"
    mkdir 'odd [dir]*' && cd 'odd [dir]*'
    cat >CTestTestfile.cmake <<EOF
add_test([=[two "words"]=] "/usr/bin/env" "$app" "start" "race")
add_test(other "$app" start kernel)
add_test(script "$PWD/script.sh")
add_test(twin "$app" start pageable)
add_test(other-twin "$app" start pageable)
EOF
    printf '#!/bin/sh\n"%s" start two_races\ntrue\n' "$app" >script.sh
    chmod +x script.sh
    run -0 streamsan --record=traces ctest
    run -66 streamsan report --json=r.json traces
    assert_json r.json '[.findings[].tests] | unique' '[[],["other"],["script"],["two \"words\""]]'
}

@test "a finding names its test of GoogleTest" {
    [[ -x $BUILD/tests/reports/suite ]] || skip "no GoogleTest"
    run -66 streamsan --json=r.json "$BUILD/tests/reports/suite"
    assert_json r.json '[.findings[].tests[]] | sort' '["Pipeline.FillsTwice","Typed.Fills","two_words_fills_twice"]'
}

@test "a profiler that loses its subscription is named, and cannot end ours" {
    train profile
    assert_line 'subscribed: 39'
    assert_line --partial 'streamsan: torch.profiler could not subscribe to CUPTI'
    assert_line --partial 'streamsan: 2 errors'
}

@test "the subscription is shared where CUPTI and the driver allow" {
    FAKE_CUPTI_SHARES=yes train profile
    assert_line 'subscribed: 0'
    refute_output --partial 'could not subscribe'
    assert_line --partial 'streamsan: 2 errors'
    FAKE_CUPTI_SHARES=no train profile
    assert_line 'subscribed: 39'
    assert_line --partial 'streamsan: 2 errors'
}

@test "a note that needs no fix is shown only if it is asked for, or fails the run" {
    local trace=$traces/blas-call-without-a-row.bug.trace
    run -0 streamsan report --json=r.json "$trace"
    refute_output --partial note
    assert_json r.json '[.findings[].severity]' '["note"]'
    run -0 streamsan report --verbose "$trace"
    assert_line --partial 'fix: none is needed'
    run -66 streamsan report --fail-on=note "$trace"
    assert_line --partial 'fix: none is needed'
}

@test "a kernel that is not understood is listed only where it could hide something, and is always counted" {
    live --json=r.json start opaque_kernel
    assert_line --partial 'blind spot: kernel not understood'
    local trace=$traces/graph-conditional-missing-edge.fixed.trace
    STREAMSAN_NVDISASM=none run -0 streamsan report --json=r.json "$trace"
    assert_equal "${#lines[@]}" 1
    assert_output --regexp '[0-9] blind spots? where nothing else ran$'
    assert_json r.json '.blind_spots | length > 0' true
    STREAMSAN_NVDISASM=none run -0 streamsan report --verbose "$trace"
    assert_line --partial 'blind spot: kernel not understood'
    STREAMSAN_NVDISASM=none run -66 streamsan report --fail-on=blind-spot "$trace"
    assert_line --partial 'blind spot: kernel not understood'
}
