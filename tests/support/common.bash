# shellcheck shell=bash
# What the command-line tests share. `live` runs the real command and probe over the stand-in driver.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

root=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
traces=$root/tests/data/traces
app=$BUILD/tests/fake_cuda/app
export traces app

setup() {
    unset STREAMSAN_OPTIONS CUDA_INJECTION64_PATH NO_COLOR
    export STREAMSAN_CUPTI=$BUILD/tests/fake_cuda/cupti/libcupti.so.13
    PATH=$BUILD/bin:$PATH
    cd "$BATS_TEST_TMPDIR" || return
}

needs_probes() {
    [[ -x $app ]] || skip "built without a CUDA toolkit"
}

# live [OPTION...] STEP...
live() {
    local options=()
    needs_probes
    while [[ $1 == --* ]]; do
        options+=("$1")
        shift
    done
    run timeout 60 streamsan "${options[@]}" "$app" "$@"
}

# assert_json FILE FILTER EXPECTED
assert_json() {
    assert_equal "$(jq -c -r "$2" "$1")" "$3"
}

# await COMMAND...: until it succeeds, for half a minute at most.
await() {
    for _ in {1..600}; do
        if "$@"; then return; fi
        sleep 0.05
    done
    fail "gave up waiting for: $*"
}

# in_background ARGUMENT...: one of the steps must be `linger`. Sets `tool` and `target` to the two pids.
# The program goes on when `release` is called.
in_background() {
    needs_probes
    mkfifo input
    # A shell starts background jobs with SIGINT ignored.
    env --default-signal=INT streamsan "$@" <input >out 2>log 3>&- &
    tool=$!
    exec 8>input
    await grep -q lingering out
    target=$(sed -n 's/lingering //p' out)
    export tool target
}

release() {
    exec 8>&-
}

# Sets `status` and `output`, as `run` does.
finish() {
    status=0
    wait "$tool" || status=$?
    output=$(cat log)
    export status output
}
