#!/usr/bin/env bats
# When the program, the command or the machine misbehaves: findings so far survive, an incomplete run never passes,
# and the program never hangs on us.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

@test "findings survive a crash, SIGKILL and _exit, and the status is the program's" {
    local ending
    for ending in crash:139 die:137 quit:7; do
        live --fail-on=never start race "${ending%:*}"
        assert_failure "${ending#*:}"
        assert_output --partial 'error[stream-race]'
    done
}

@test "children are traced through fork, exec and a shell" {
    live --json=r.json fork_and_wait start race exec start pageable
    assert_json r.json '[.summary.processes, .findings[].count]' '[4,2,2]'
    run -66 streamsan sh -c "'$app' start correct; '$app' start race; true"
    assert_output --regexp "in process [0-9]+: $app start race"
}

@test "a child forked after CUDA started leaves its parent's trace alone" {
    live --json=r.json start fork_and_wait race
    assert_json r.json '[.complete, .findings[].count]' '[true,1]'
}

@test "a daemon, a program with no descriptors and an exit handler are all followed" {
    live daemonise start race
    assert_failure 66
    live start close_all flood race
    assert_failure 66
    live start race_at_exit
    assert_failure 66
}

@test "a flood from several threads loses nothing, and failed polls add nothing" {
    live --json=r.json start flood
    assert_json r.json '[.complete, .summary.memsets]' '[true,200000]'
    live --trace=t.trace start correct poll_in_vain
    assert [ "$(streamsan dump t.trace | wc -l)" -lt 100 ]
}

@test "findings appear while the program still runs" {
    in_background "$app" start race linger
    await grep -q 'error\[stream-race\]' log
    release
    finish
    assert_failure 66
}

@test "SIGINT and SIGTERM reach the program, and every output is written" {
    local signal
    for signal in INT:130 TERM:143; do
        rm -f input out
        in_background --json=r.json --trace=t.trace "$app" start pageable linger
        kill -s "${signal%:*}" "$tool"
        finish
        assert_failure "${signal#*:}"
        assert_json r.json '[.complete, .findings[].kind]' '[false,"pageable-async-copy"]'
        run streamsan report t.trace
        assert_output --partial 'the run was interrupted'
    done
}

@test "a program that ignores SIGTERM goes on, and the outputs are still written" {
    in_background --json=r.json "$app" ignore_term start correct linger flood
    kill "$tool"
    await test -s r.json
    kill -0 "$target"
    release
    finish
    assert_failure 125
}

@test "the program finishes if the command is killed, and the trace so far can be read" {
    export TMPDIR=$PWD/temporary
    mkdir "$TMPDIR"
    in_background --trace=t.trace --json=r.json "$app" start race linger flood linger
    await grep -q 'error\[stream-race\]' log
    await test -s t.trace
    kill -KILL "$tool"
    release
    await bash -c "[[ \$(grep -c lingering out) == 2 ]]"
    assert_equal "$(find . -type f | sort | xargs)" './log ./out ./t.trace'
    run -66 streamsan report t.trace
    assert_output --partial 'cut short'
}

@test "the trace buffer is in no file system" {
    in_background "$app" start correct linger
    run grep streamsan "/proc/$target/maps"
    assert_line --regexp 'rw-s .*/memfd:streamsan'
    release
    finish
    assert_success
}

@test "a full disk fails the run but not the program, and keeps an old report" {
    live --trace=/dev/full start correct flood
    assert_failure 125
    assert_output --partial 'cannot write /dev/full: No space left'
    echo old >r.json
    run bash -c "ulimit -f 1; streamsan report --fail-on=never --json=r.json '$traces/wait-before-record.bug.trace' 2>&1 | cat
                 exit \${PIPESTATUS[0]}"
    assert_failure 125
    assert_equal "$(cat r.json) $(echo r.json*)" 'old r.json'
}

@test "a closed pipe costs only the report that went there" {
    needs_probes
    run bash -c "streamsan --json=r.json '$app' daemonise start race 2>&1 | true; exit \${PIPESTATUS[0]}"
    assert_failure 66
    assert_json r.json '.findings | length' 1
}

@test "--timeout ends the program and its children, and names the blocked call" {
    needs_probes
    FAKE_CUDA_STUCK=1 run -124 streamsan --timeout=2 --json=r.json sh -c "sleep 60 & echo \$! >sleeper; '$app' start correct"
    assert_json r.json '.findings[0] | [.kind, .operations[].call]' '["hang","cuStreamSynchronize","cuMemsetD8Async"]'
    run -1 kill -0 "$(cat sleeper)"
}

@test "it works as a container's first process, with a tiny /dev/shm" {
    needs_probes
    unshare --pid --mount --fork --mount-proc true 2>/dev/null || skip "namespaces are not allowed here"
    run unshare --pid --mount --fork --mount-proc \
        sh -c "mount -t tmpfs -o size=64k none /dev/shm && exec streamsan '$app' daemonise start flood race"
    assert_failure 66
}

@test "a cut, damaged, foreign or newer trace gets its own message" {
    local whole=$traces/wait-before-record.fixed.trace
    head -c -9 "$whole" >cut.trace
    run -125 streamsan report --json=r.json cut.trace
    assert_output --partial 'cut.trace: the trace is incomplete: it is cut short'
    assert_json r.json '[.complete, .summary.kernels]' '[false,3]'
    { head -c 3000 "$whole" && printf 'X%.0s' {1..16} && tail -c +3017 "$whole"; } >damaged.trace
    run -125 streamsan report damaged.trace
    assert_output --partial 'it is damaged at byte'
    run -125 streamsan dump "$root/Makefile"
    assert_output --partial 'not a streamsan trace'
    { head -c 12 "$whole" && printf '\x63' && tail -c +14 "$whole"; } >newer.trace
    run -125 streamsan report newer.trace
    assert_output --partial 'format version 99'
}

@test "the probe's threaded parts are clean under ThreadSanitizer" {
    local hammer=$BUILD/tests/threads/hammer
    [[ -x $hammer ]] || skip "no ThreadSanitizer, or no CUDA toolkit"
    # ThreadSanitizer cannot start under the widest address randomisation.
    # shellcheck disable=SC2016 # for the inner shell. An empty socket keeps the shim from being preloaded again
    run -0 streamsan --json=r.json sh -c 'STREAMSAN_SOCKET= env -u LD_PRELOAD STREAMSAN_SOCKET="$STREAMSAN_SOCKET" "$@"' \
        sh setarch -R "$hammer"
    refute_output --partial ThreadSanitizer
    assert_json r.json '[.complete, .summary.kernels]' '[true,12000]'
}

@test "a process whose limits leave no room for the buffer runs on, and the run does not pass" {
    needs_probes
    run -125 streamsan sh -c "'$app' start correct; ulimit -f 100; '$app' start keep_errno"
    assert_line 'errno kept'
    assert_output --partial 'a process could not be traced'
}

@test "a child left behind is a blind spot" {
    needs_probes
    run -66 streamsan --fail-on=blind-spot sh -c "'$app' start correct; sleep 6 >/dev/null 2>&1 3>&- &"
    assert_output --partial 'blind spot: child that outlived the program'
}

@test "a signal that the program sends to its group reaches it once" {
    needs_probes
    run -125 --separate-stderr setsid -w streamsan bash -c 'trap "echo got it" USR1; kill -USR1 0; sleep 0.5'
    assert_output 'got it'
}

# ending_of COMMAND...: prints its exit status, or minus the signal that ended it.
ending_of() {
    python3 -c 'import subprocess, sys; print(subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL).returncode)' "$@"
}

@test "under --record, the command dies of the signal that ended the program" {
    needs_probes
    assert_equal "$(ending_of streamsan --record=traces "$app" start correct crash)" -11
    assert_equal "$(ending_of streamsan "$app" start correct crash)" 139
    run -0 streamsan report traces
}

@test "Ctrl-C ends a shell's loop" {
    needs_probes
    mkfifo input
    # shellcheck disable=SC2016 # for the inner shell
    setsid env --default-signal=INT bash -c 'for _ in 1 2; do streamsan "$0" start race linger; done' "$app" \
        <input >out 2>log 3>&- &
    tool=$!
    exec 8>input
    await grep -q lingering out
    kill -INT -- "-$tool"
    finish
    assert_failure 130
    assert_output --partial 'error[stream-race]'
    assert_equal "$(grep -c lingering out)" 1
}

@test "a program that stops itself gives the prompt back, and goes on with fg" {
    needs_probes
    run timeout 30 script -qec "bash -mc \"streamsan '$app' start stop race; echo prompt; fg; echo status \\\$?\"" /dev/null
    assert_output --regexp 'prompt.*error.*status 66'
}

@test "a report waits for room in a non-blocking pipe" {
    run python3 - streamsan report --fail-on=never "$traces"/[a-g]*.bug.trace <<'END'
import fcntl, os, subprocess, sys, time
reader, writer = os.pipe()
os.set_blocking(writer, False)
fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
whole = subprocess.run(sys.argv[1:], capture_output=True).stderr
subprocess.Popen(sys.argv[1:], stderr=writer)
os.close(writer)
time.sleep(2)
print(len(whole) > 4096, os.fdopen(reader, "rb").read() == whole)
END
    assert_output 'True True'
}

@test "a probe that runs out of memory lets the program go on, and the run does not pass" {
    live start correct starve keep_errno
    assert_failure 125
    assert_line 'errno kept'
    assert_output --partial 'a process ran out of memory'
}

@test "a program built with AddressSanitizer may set its own options" {
    [[ -x $app-address ]] || skip "no AddressSanitizer, or no CUDA toolkit"
    run -66 streamsan env ASAN_OPTIONS=detect_leaks=0 "$app-address" start race
}

@test "a program built with ThreadSanitizer survives the end of a thread that used CUDA" {
    [[ -x $app-thread ]] || skip "no ThreadSanitizer, or no CUDA toolkit"
    run -66 streamsan --json=r.json setarch -R "$app-thread" start short_lived_thread race
    assert_json r.json '[.program.exit_status, .findings[0].operations[0].stack[0].function]' '[0,"race"]'
}

@test "and that sanitizer finds no race in our records of its threads" {
    [[ -x $app-thread ]] || skip "no ThreadSanitizer, or no CUDA toolkit"
    run -0 streamsan setarch -R "$app-thread" start flood
    refute_output --partial ThreadSanitizer
}

@test "a CUPTI of CUDA 12 is refused for a program of CUDA 13, and for no other" {
    export FAKE_CUPTI_12=1
    live start race
    assert_failure 66
    LD_LIBRARY_PATH=${app%/*} run -0 streamsan doctor
    assert_line --regexp '^limited +CUPTI .* is of CUDA 12'
    "$NVCC" --version | grep -q 'release 1[3-9]' || skip "the toolkit is older than CUDA 13"
    run -125 streamsan "$app-runtime" start race
    assert_output --partial 'the program uses CUDA 13, and the CUPTI that was found is of CUDA 12'
}

@test "a CUPTI that lacks calls which the runtime and the driver have is a blind spot" {
    needs_probes
    cc -shared -x c - -o libcudart.so.13 <<<'const char function[] = "cuMemcpyWithAttributesAsync";'
    local program=(env LD_PRELOAD="$PWD/libcudart.so.13" "$app" start correct)
    FAKE_DRIVER_13_2=1 run -0 streamsan "${program[@]}"
    assert_line --partial 'blind spot: calls that the program'
    run -0 streamsan "${program[@]}"
    assert_line --partial 'no blind spots'
    FAKE_DRIVER_13_2=1 FAKE_CUPTI_SHARES=no run -0 streamsan "${program[@]}"
    assert_line --partial 'no blind spots'
    FAKE_DRIVER_13_2=1 live start correct
    assert_line --partial 'no blind spots'
}

@test "CUPTI may refuse a call that the driver lacks, but no other" {
    live start correct
    assert_success
    FAKE_CUPTI_REFUSES=1 live start correct
    assert_failure 125
    assert_output --partial "CUPTI refused to report the driver's calls"
}
