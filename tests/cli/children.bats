#!/usr/bin/env bats
# A child is traced however it is started, or else the run does not pass.
# shellcheck disable=SC2154 # from common.bash
load ../support/common

@test "each way to start a program with an empty environment is followed" {
    needs_probes
    local way
    for way in execve execvpe fexecve execv execvp execl execlp execle posix_spawn posix_spawnp system popen; do
        run -66 streamsan "${app%/*}/starter" "$way" "'$app' start race"
    done
}

@test "so are env and Python's subprocess, and the child keeps its own variables and preloads" {
    needs_probes
    run -66 streamsan env -u STREAMSAN_SOCKET "$app" start race
    run -66 streamsan python3 -c 'import subprocess, sys; subprocess.run(sys.argv[1:], env={})' "$app" start race
    run streamsan env -i OWN=1 LD_PRELOAD=libm.so.6 printenv OWN LD_PRELOAD
    assert_line --index 0 1
    assert_line --index 1 "libm.so.6:$BUILD/lib/streamsan/libstreamsan-shim.so"
}

@test "an empty STREAMSAN_SOCKET leaves a child untraced" {
    needs_probes
    run -0 streamsan sh -c "'$app' start correct; STREAMSAN_SOCKET= '$app' start race"
}

@test "a child in another network namespace is followed" {
    needs_probes
    unshare --net true 2>/dev/null || skip "namespaces are not allowed here"
    run -66 streamsan unshare --net "$app" start race
}

@test "a child that cannot reach the command makes the run incomplete" {
    needs_probes
    unshare --net --user true 2>/dev/null || skip "namespaces are not allowed here"
    run -125 streamsan sh -c "'$app' start correct; unshare --net --user '$app' start race"
    assert_output --partial 'a process could not be traced: it ran as another user, or in a sandbox'
}

@test "so does one that is started under another tool" {
    needs_probes
    run -125 streamsan sh -c "'$app' start correct; CUDA_INJECTION64_PATH=/other.so /bin/true"
    assert_output --partial 'started with another tool'
}

@test "a process that --record could not trace fails the later report" {
    needs_probes
    run -125 streamsan --record=traces sh -c "'$app' start correct; ulimit -f 100; '$app' start correct"
    run -125 streamsan report traces
    assert_output --partial 'a process could not be traced'
}

@test "a streamsan inside another takes its program, and the outer one says so" {
    needs_probes
    run -66 streamsan streamsan "$app" start race
    assert_output --partial 'ran under a streamsan of its own, and one is enough'
    refute_output --partial 'never used CUDA'
    run -0 streamsan sh -c "'$app' start correct; streamsan '$app' start correct"
    assert_output --partial 'blind spot: program that ran under a streamsan of its own'
}

@test "a child that has ended is not waited for until someone reaps it" {
    needs_probes
    run -0 timeout 30 streamsan sh -c \
        "sh -c \"echo \\\$\\\$ >daemon; '$app' start correct & exec sleep 60\" >/dev/null 2>&1 3>&- & sleep 0.5"
    kill "$(cat daemon)"
}

@test "a program that is rebuilt at its path without a build id is read afresh" {
    needs_probes
    cp "$app-no-build-id" first
    cp "$app-other" second
    run -66 streamsan --json=r.json sh -c \
        'cp first app; ./app start two_races; sleep 0.5; rm app; cp second app; ./app start race'
    assert_json r.json '[.findings[].operations[0].stack[0].function] | unique' '["clear","other_race"]'
}
