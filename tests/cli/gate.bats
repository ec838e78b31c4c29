#!/usr/bin/env bats
# streamsan as a CI gate.
# shellcheck disable=SC2154,SC2034,SC2016 # variables are shared with common.bash, and jq has its own
load ../support/common

BUG=$traces/double-buffer-refilled-early.bug.trace

# build_app SED_SCRIPT: the test program, edited, as ./edited from src/app.c.
build_app() {
    needs_probes
    mkdir -p src
    sed "$1" "$root/tests/support/fake_cuda/app.c" >src/app.c
    "${CC:-cc}" -g -D_GNU_SOURCE -I"${NVCC%/bin/nvcc}/include" src/app.c "${app%/*}/libcuda.so.1" \
        -Wl,-rpath,"${app%/*}" -pthread -o edited
}

@test "a suppression may name a function, kernel, file, line, module or id" {
    local pattern
    for pattern in '^main$' '^consume$' 'refilled-early.cu$' 'early.cu:23$' '^double-*-early$' \
        "id=$(streamsan report --json=- "$BUG" 2>/dev/null | jq -r '.findings[0].id')"; do
        echo "stream-race:$pattern" >known.supp
        run -0 streamsan report --suppressions=known.supp "$BUG"
        assert_line "streamsan: suppression known.supp:1, stream-race:$pattern, matched 2 times"
        refute_output --partial 'error['
    done
}

@test "a suppression of another kind or place hides nothing, and is listed as unused" {
    printf 'host-race:main\n*:elsewhere\n' >known.supp
    run -66 streamsan report --suppressions=known.supp --json=r.json "$BUG"
    assert_line 'streamsan: unused suppression known.supp:2, *:elsewhere'
    assert_json r.json '.suppressions | map(.hits)' '[0,0]'
}

@test "suppressions and baselines read the same however they were saved" {
    printf '\xef\xbb\xbf# accepted\r\n\r\n  Stream-Race : consume   # why\r\n' >windows.supp
    iconv -f UTF-8 -t UTF-16 <<<'stream-race:consume' >notepad.supp
    run -0 streamsan report --suppressions=windows.supp "$BUG"
    run -0 streamsan report --suppressions=notepad.supp "$BUG"
    run -66 streamsan report --json=old.json "$BUG"
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' old.json; } >windows.json
    run -0 streamsan report --baseline=windows.json "$BUG"
}

@test "a bad suppression or baseline is refused with its line" {
    printf '# fine\r\nstream-race:main\r\nrace:main\r\n' >known.supp
    run -125 streamsan report --suppressions=known.supp "$BUG"
    assert_output "streamsan: known.supp:3: 'race' is not * or a kind that 'streamsan explain' lists"
    echo main >known.supp
    run -125 streamsan report --suppressions=known.supp "$BUG"
    assert_output --partial 'known.supp:1: expected kind:pattern'
    printf '{\n"version": 1,,\n}' >old.json
    run -125 streamsan report --baseline=old.json "$BUG"
    assert_output --partial 'cannot use old.json as a baseline: line 2'
    echo '{"version": 2, "findings": []}' >old.json
    run -125 streamsan report --baseline=old.json "$BUG"
    assert_output --partial 'newer streamsan'
}

@test "files of the first release still open, and its ids still hold" {
    local formats=$root/tests/data/formats/1
    run -66 streamsan report "$formats/run.trace"
    run -0 streamsan report --baseline="$formats/baseline.json" "$formats/run.trace"
    assert_line --partial '0 no longer seen'
    run -0 streamsan report --suppressions="$formats/known.supp" "$formats/run.trace"
    refute_output --partial unused
}

@test "a trace of format 2 still opens, and its machine code still gives an error" {
    [[ ${STREAMSAN_NVDISASM:-} != none ]] || skip "no nvdisasm"
    run -66 streamsan report --json=report.json "$root/tests/data/formats/2/run.trace"
    assert_json report.json '[.complete, (.findings[0].operations | map(.evidence) | sort)]' '[true,["api","sass"]]'
}

@test "a trace of format 3 still opens" {
    run -66 streamsan report --json=report.json "$root/tests/data/formats/3/run.trace"
    assert_json report.json '[.complete, .findings[].tests[0]]' \
        '[true,"test_fills.py::test_race[<a&b>]","test_fills.py::test_fixture"]'
}

@test "generated suppressions accept those findings and no other" {
    live --gen-suppressions=known.supp start two_races pageable
    live --suppressions=known.supp --fail-on=note start two_races pageable
    assert_success
    live --suppressions=known.supp --gen-suppressions start two_races race
    assert_failure 66
    assert_equal "$(grep -c '^stream-race:id=' <<<"$output")" 1
}

@test "a baseline survives shifted lines and a rebuild, but not a second bug in the same function" {
    build_app ''
    run -66 streamsan --json=old.json ./edited start race two_races
    build_app '1s/^/\n\n/; s/^static void race(void) {/&\n    getpid();\n/; s/BYTES \/ 2, new_stream());/BYTES\/2,new_stream()); \/\/ half/'
    run -0 streamsan --baseline=old.json --json=old.json ./edited start race two_races
    assert_line 'streamsan: baseline: 3 known findings not shown, 0 no longer seen'
    build_app 's/^    clear(other);$/&\n    clear(other);/'
    run -66 streamsan --baseline=old.json ./edited start race two_races
}

@test "an incomplete run does not replace the baseline" {
    run -66 streamsan report --json=old.json "$BUG"
    head -c 100 "$BUG" >cut.trace
    run -125 streamsan report --baseline=old.json --json=old.json cut.trace
    assert_json old.json '.findings | length' 1
}

@test "a warning that became an error is new" {
    streamsan report --json=- "$BUG" 2>/dev/null | jq '.findings[0].severity = "warning"' >old.json
    run -66 streamsan report --baseline=old.json "$BUG"
}

@test "SARIF has both locations, relative to the repository, and stable fingerprints" {
    mkdir -p .git 'my build'
    build_app ''
    (cd 'my build' && streamsan --record=../records ../edited start race)
    streamsan --record=records ./edited start pageable
    cd src
    run -66 streamsan report --sarif=../r.sarif --json=../r.json ../records
    assert_json ../r.sarif '[.version, (.runs[0].results | length), .runs[0].invocations[0].executionSuccessful]' '["2.1.0",2,true]'
    assert_json ../r.sarif '[.runs[0].results[] | .locations[], .relatedLocations[] | .physicalLocation.artifactLocation] | unique' \
        '[{"uri":"src/app.c","uriBaseId":"%SRCROOT%"}]'
    assert_json ../r.sarif '.runs[0] | .tool.driver.rules as $rules | .results | all($rules[.ruleIndex].id == .ruleId)' true
    assert_json ../r.sarif '.runs[0].results[] | select(.level == "error") |
        .locations[0].physicalLocation.region.startLine - .relatedLocations[0].physicalLocation.region.startLine' 1
    assert_json ../r.sarif '[.runs[0].results[].partialFingerprints["streamsanId/v1"]]' "$(jq -c '[.findings[].id]' ../r.json)"
}

@test "JUnit fails what the gate fails, and an incomplete run" {
    live --junit=r.xml start race pageable
    grep -q '<testsuite name="streamsan" tests="4" failures="1" errors="0"' r.xml
    run -125 streamsan --junit=r.xml true
    grep -q 'failures="0" errors="1"' r.xml
}

@test "--record keeps each program's own status and saves a trace for each CUDA process" {
    needs_probes
    run -0 streamsan --record=a/b true
    assert_output ''
    run -125 streamsan report a/b
    assert_output --partial 'no *.trace file in this folder'
    run -7 streamsan --record=a/b "$app" start correct quit
    run -0 streamsan report a/b
    run -0 streamsan --record=a/b "$app" fork_and_wait start race
    assert_equal "$(find a/b -name 'app.*.trace' | wc -l)" 3
    run -66 streamsan report a/b
    assert_output --partial 'seen 2 times'
    assert_output --partial "$app fork_and_wait start race"
}

@test "a recording that could not trace closes the gate" {
    FAKE_CUPTI_TAKEN=1 live --record=records start race
    live --record=records start correct
    run -125 streamsan report records
    assert_output --partial 'another profiler'
}

@test "a ctest suite is gated on its new findings" {
    needs_probes
    command -v ctest >/dev/null || skip "no ctest"
    cat >CTestTestfile.cmake <<EOF
add_test(plain true)
add_test(correct "$app" start correct)
add_test(meant-to-fail "$app" start correct quit)
set_tests_properties(meant-to-fail PROPERTIES WILL_FAIL TRUE)
add_test(old "$app" start race)
EOF
    run -0 streamsan --record=old ctest -j 2
    run -66 streamsan report --json=old.json old
    echo "add_test(new \"$app\" start kernel)" >>CTestTestfile.cmake
    run -0 streamsan --record=new ctest -j 2
    run -66 streamsan report --baseline=old.json new
    assert_output --partial 'start kernel'
    assert_line --partial 'streamsan: 1 error, 0 warnings'
}

@test "--halt-on-error stops the program inside the call" {
    live --halt-on-error --json=r.json start pageable race keep_errno
    assert_failure 66
    refute_output --partial 'errno'
    assert_output --partial 'gdb -p'
    assert_json r.json '[.complete, .summary.memsets]' '[false,2]'
    echo 'stream-race:^race$' >known.supp
    live --halt-on-error --suppressions=known.supp start race keep_errno
    assert_success
}

@test "--halt-on-error=wait leaves the program stopped for a debugger" {
    needs_probes
    streamsan --halt-on-error=wait "$app" start race keep_errno >out 2>log 3>&- &
    tool=$!
    await grep -q 'gdb -p' log
    target=$(sed -n 's/.*process \([0-9]*\) is stopped.*/\1/p' log)
    await grep -q 'State:.T' "/proc/$target/status"
    kill -CONT "$target"
    finish
    assert_failure 66
    assert_equal "$(cat out)" 'errno kept'
}

@test "--confirm runs once if nothing is guessed" {
    live --confirm start kernel keep_errno
    assert_failure 66
    refute_output --partial 'second time'
}

@test "accepting a race shows the one that was merged into it" {
    local trace=$traces/one-wait-missing-for-two-kernels.bug.trace
    run -66 streamsan report --json=all.json --gen-suppressions=all.supp "$trace"
    assert_json all.json '[.findings[].repeats[].places[].frame.line]' '[11,15]'
    run -0 streamsan report --baseline=all.json "$trace"
    run -0 streamsan report --suppressions=all.supp "$trace"
    jq 'del(.findings[].repeats)' all.json >first.json
    run -66 streamsan report --baseline=first.json "$trace"
    assert_output --partial 'increment<<<'
    refute_output --partial 'copy<<<'
}

@test "spaces that were pasted from a web page read like plain ones" {
    printf 'stream-race:\xc2\xa0main\xe2\x80\x8b\xc2\xa0# why\n' >pasted.supp
    run -0 streamsan report --suppressions=pasted.supp "$traces/double-buffer-refilled-early.bug.trace"
    assert_output --partial 'stream-race:main, matched'
}

@test "the test of luck passes a steady race, and fails one that only a slow host has" {
    needs_probes
    export STREAMSAN=$BUILD/bin/streamsan PAUSER=$BUILD/luck/pause.so
    export ASAN_OPTIONS=verify_asan_link_order=0 # a sanitized command gets the preload too
    run -0 "$root/tests/gpu/luck/compare.sh" steady "$app" start race
    assert_output 'pass  steady'
    # shellcheck disable=SC2016 # the inner shell expands them
    run -1 "$root/tests/gpu/luck/compare.sh" lucky sh -c 'case $LD_PRELOAD in *pause*) way=race ;; esac; "$0" start "${way:-correct}"' "$app"
    assert_line --regexp '^ +paused: [0-9a-f]{8} error$'
}
