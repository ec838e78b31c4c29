#!/usr/bin/env bats
# The command line, as a user meets it.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

@test "--help names every option that the manual has, and no other" {
    run streamsan --help
    assert_success
    assert_equal "$(grep -oE '^  --[a-z-]+' <<<"$output" | tr -d ' ' | sort -u)" \
        "$(grep -A1 '^\.TP' "$root/man/streamsan.1" | sed 's/\\//g' | grep -oE '^(\.BI?R? )?(fB)?--[a-z-]+' |
            grep -oE -- '--[a-z-]+' | sort -u)"
}

@test "--version gives the trace format too" {
    run streamsan --version
    assert_output --regexp '^streamsan [0-9]+\.[0-9]+\.[0-9]+ \(trace format 3\)$'
}

@test "bad usage names its cause and exits 125" {
    local arguments message
    while IFS='|' read -r arguments message; do
        read -ra arguments <<<"$arguments"
        run -125 streamsan "${arguments[@]}"
        assert_output --partial "$message"
    done <<'EOF'
|usage: streamsan run PROGRAM
--jsn=x true|unknown option '--jsn'
--json= true|--json: expected =FILE
--json|--json: expected =FILE
--json=%z true|may hold only %p, %h
--json=%q{NO_SUCH_VARIABLE} true|the variable NO_SUCH_VARIABLE is not set
--fail-on=eror true|'eror' is not error, warning
--fail-on=never,error true|'never' cannot be combined
--error-exitcode=256 true|a number from 0 to 255
--timeout=-1 true|a positive number of seconds
--timeout=nan true|a positive number of seconds
--confirm=yes true|it takes no value
--confirm --exact true|cannot be combined with --exact
--seed=1 true|--seed needs --provoke
--record=d --json=x true|cannot take --json
--json=x --sarif=./x true|also an input or another output
report|usage: streamsan report
report --trace=x y|--trace: not an option of 'report'
report missing.trace|missing.trace: No such file
dump a b|usage: streamsan dump TRACE
explain races|no finding kind is called 'races'
EOF
}

@test "explain has a section for every kind, in any letter case" {
    local kind
    run -0 streamsan explain
    assert_equal "${#lines[@]}" 13
    while read -r kind _; do
        run -0 streamsan explain "${kind^^}"
        assert [ "${#lines[@]}" -ge 4 ]
        refute_output --partial "\\"
    done <<<"$output"
}

@test "a report stands alone" {
    run -66 streamsan report "$traces/double-buffer-refilled-early.bug.trace"
    assert_output - <"$root/tests/data/double-buffer-refilled-early.txt"
}

@test "JSON has the fields of the contract" {
    run -66 streamsan report --json=r.json "$traces/double-buffer-refilled-early.bug.trace"
    assert_json r.json '[.version, .complete, .program.exit_status, .program.argv[1], .blind_spots]' '[1,true,0,"bug",[]]'
    assert_json r.json '.findings[0] | [.kind, .severity, .count, (.id, .message, .fix | type), (.process | keys)]' \
        '["stream-race","error",2,"string","string","string",["argv","host","pid","rank"]]'
    assert_json r.json '.findings[0].operations | map([.call, .stream, .access, .evidence, .stack[0].function])' \
        '[["cudaLaunchKernel","stream 2 (non-blocking)","read","ptx","main"],["cudaMemcpyAsync","stream 1 (non-blocking)","write","api","main"]]'
}

@test "reports show NVTX ranges and stream names" {
    run -66 streamsan report "$traces/nvtx-named-pipeline.bug.trace"
    assert_output --partial 'on stream 1 "loader" (non-blocking)'
    assert_output --partial 'in the NVTX range train/forward'
}

@test "a race is reported with both lines, and fails the run" {
    live start race
    assert_failure 66
    assert_output --partial 'in race:  cuMemsetD8Async(buffer, 1, BYTES, new_stream());'
    assert_output --partial 'in race:  cuMemsetD8Async(buffer, 2, BYTES / 2, new_stream());'
    assert_output --partial 'bytes 0..511 of 1 KiB of device memory'
}

@test "a correct program passes with one line" {
    live start correct
    assert_success
    assert_output 'streamsan: 0 errors, 0 warnings in 0 kernels, 0 copies and 2 memsets on 2 streams; no blind spots'
}

@test "PTX is read from the program's file, or copied before it is overwritten" {
    live --json=r.json start kernel copied_kernel opaque_kernel
    assert_json r.json '.findings | map([.severity, .operations[0].evidence])' \
        '[["error","ptx"],["error","ptx"],["warning","argument"]]'
}

@test "two bugs through one wrapper get two ids, and a repeat gets a count" {
    live --json=r.json start two_races repeat_race
    assert_json r.json '[(.findings | map(.id) | unique | length), .findings[].count]' '[3,1,1,5]'
    assert_json r.json '.findings[0].fix | [scan("line [0-9]+")] | unique | length' 2
}

@test "without debug information a report gives symbols and a hint" {
    needs_probes
    cp "$app" "${app%/*}/libcuda.so.1" .
    strip --strip-debug app
    run -66 streamsan ./app start race
    assert_output --regexp 'race\+0x[0-9a-f]+ in app'
    assert_output --partial 'compile with -g'
}

@test "a saved trace reports the same without the binaries" {
    needs_probes
    cp "$app" "${app%/*}/libcuda.so.1" .
    run -66 streamsan --trace=t.trace --json=live.json ./app start kernel two_races pageable unmodelled
    rm app
    run -66 streamsan report --json=saved.json t.trace
    diff live.json saved.json
    run -0 streamsan dump t.trace
    assert_line --regexp '^TRANSFER cuMemsetD8Async .* stream=0x20'
}

@test "--fail-on and --error-exitcode choose the exit status" {
    local options steps expected
    while IFS='|' read -r options steps expected; do
        read -ra steps <<<"$options start $steps"
        live "${steps[@]}"
        assert_equal "$status for $options" "$expected for $options"
    done <<'EOF'
--fail-on=error|pageable|0
--fail-on=Warning|pageable|66
--fail-on=warning|race|66
--fail-on=pageable-async-copy|race|0
--fail-on=never|race|0
--fail-on=error|correct unmodelled|0
--fail-on=error,blind-spot|correct unmodelled|66
--fail-on=note|legacy|0
--fail-on=default-stream-use|legacy|66
--error-exitcode=9|race|9
--error-exitcode=0|race quit|7
--fail-on=error|race quit|66
--fail-on=error|correct quit|7
EOF
}

@test "a program that cannot be run exits 127 or 126, and an old trace is kept" {
    needs_probes
    echo old >t.trace
    run -127 streamsan --trace=t.trace ./missing
    assert_output 'streamsan: cannot run ./missing: No such file or directory'
    run -126 streamsan ./t.trace
    assert_equal "$(cat t.trace)" old
}

@test "nothing traced never passes" {
    needs_probes
    run -125 streamsan --json=r.json true
    assert_output --partial 'the program never used CUDA'
    assert_json r.json .complete false
    live start
    assert_failure 125
    assert_output --partial 'no kernel, copy or memset ran'
}

@test "no CUPTI and a competing profiler each get their own message" {
    STREAMSAN_CUPTI=/nonexistent live start race
    assert_failure 125
    assert_output --partial 'no CUPTI library'
    FAKE_CUPTI_TAKEN=1 live start race
    assert_failure 125
    assert_output --partial 'another profiler already holds CUPTI'
    CUDA_INJECTION64_PATH=/other/tool.so live start race
    assert_failure 125
    assert_output --partial 'another tool is already injected'
}

@test "doctor passes a working set-up and names what is wrong with another" {
    needs_probes
    export LD_LIBRARY_PATH=${app%/*}
    run -0 streamsan doctor
    FAKE_CUPTI_TAKEN=1 run -125 streamsan doctor
    assert_line --regexp '^FAILED +CUPTI .* held by another profiler'
}

@test "input, output, errno and the user's preloads pass through" {
    needs_probes
    run -0 --separate-stderr streamsan "$app" start keep_errno linger <<<hello
    assert_output --regexp $'^errno kept\nlingering [0-9]+\nread hello$'
    LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0 run streamsan printenv LD_PRELOAD
    assert_line --regexp '^libm.so.6:.*libstreamsan-shim.so$'
}

@test "the program starts with our signal mask and dispositions" {
    needs_probes
    run -125 --separate-stderr streamsan grep -E 'Sig(Blk|Ign)' /proc/self/status
    assert_output "$(grep -E 'Sig(Blk|Ign)' /proc/self/status)"
}

@test "file names expand their patterns, and STREAMSAN_OPTIONS comes first" {
    export STREAMSAN_OPTIONS="--fail-on=never --timeout=60 --json='a b.%h.%q{JOB}.%%.json'" JOB=7
    run -0 streamsan report "$traces/wait-before-record.bug.trace"
    assert [ -s "a b.$(uname -n).7.%.json" ]
    run -66 streamsan report "$traces/wait-before-record.bug.trace" --fail-on error
    STREAMSAN_OPTIONS=--nonsense run -125 streamsan report x
    assert_output --partial "STREAMSAN_OPTIONS: unknown option '--nonsense'"
}

@test "an output that cannot be written is refused before the program starts" {
    needs_probes
    run -125 streamsan --junit=no/such/folder.xml touch ran
    assert_output 'streamsan: cannot write no/such/folder.xml: No such file or directory'
    assert [ ! -e ran ]
    cp "$traces/wait-before-record.bug.trace" t.trace
    run -125 streamsan report --json=./t.trace t.trace
    cmp t.trace "$traces/wait-before-record.bug.trace"
}

@test "users' text stays text" {
    live --json=r.json --junit=r.xml start race $'<&"\e[2J\xff' exec start race
    refute_output --partial $'\e'
    assert_json r.json '.program.argv[3]' '<&"\x1b[2J\xff'
    grep -qF '&#60;&#38;&#34;\x1b[2J\xff' r.xml
}

@test "a terminal gets colour unless NO_COLOR is set" {
    command -v script >/dev/null || skip "no script command"
    export TERM=xterm
    run script -qc "streamsan report '$traces/wait-before-record.bug.trace'" /dev/null
    assert_output --partial $'\e[1;31merror['
    NO_COLOR=1 run script -qc "streamsan report '$traces/wait-before-record.bug.trace'" /dev/null
    refute_output --partial $'\e'
}

@test "a report that takes long shows progress on a terminal, and takes it away again" {
    command -v script >/dev/null || skip "no script command"
    mkfifo slow.trace
    # The trace's end comes only once the progress has been seen.
    { head -c 200 "$traces/wait-before-record.bug.trace" && await grep -qs analysing screen &&
        tail -c +201 "$traces/wait-before-record.bug.trace"; } >slow.trace 3>&- &
    TERM=xterm NO_COLOR=1 run -66 script -qefc 'streamsan report slow.trace' screen
    assert_output --regexp $'streamsan: analysing, [0-9]+ s\e\\[K\r\e\\[Kerror'
}
