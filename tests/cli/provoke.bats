#!/usr/bin/env bats
# --provoke over the stand-in driver, which prints "held STREAM for N ms" at each delay. `make test-provoke` shows on
# a GPU that the delays change results.

setup() {
    bats_load_library bats-support
    bats_load_library bats-assert
    [[ -e $BUILD/tests/provoke/app ]] || skip "the probe needs the CUDA toolkit's headers"
    export STREAMSAN_CUPTI=$BUILD/tests/fake_cuda/cupti/libcupti.so.13
    streamsan=$BUILD/bin/streamsan traces=$BATS_TEST_DIRNAME/../data/traces
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BUILD"/tests/provoke/{app,libcuda.so.1} .
}

# first_run ARG...: leaves run.json, run.trace and `id`.
first_run() {
    "$streamsan" --json=run.json --trace=run.trace --fail-on=never ./app "$@" >/dev/null 2>&1
    id=$(jq -r '.findings[0].id' run.json)
}

traced() { run "$streamsan" --log-file=report --fail-on=never "$@"; }

# The calls that were held, in order.
held_calls() { grep -B1 '^held' <<<"$output" | grep -xE 'earlier|later|either' | xargs; }

# from_trace NAME [SUFFIX]: asks to provoke the first finding of a recorded scenario.
from_trace() {
    id=$("$streamsan" report --json=- "$traces/$1.bug.trace" 2>/dev/null | jq -r '.findings[0].id')
    traced --provoke="$id${2:-}" --provoke-from="$traces/$1.bug.trace" ./app
}

marked_line() { grep -n "// $2\$" "$BATS_TEST_DIRNAME/../../scenarios/$1.cu" | cut -d: -f1; }

refused() {
    assert_failure 125
    assert_output --partial "$1"
    refute_line earlier
}

@test "an id holds the earlier call's stream for 200 ms, and not the wrapper's other caller" {
    first_run
    traced --provoke="$id" --provoke-from=run.json ./app
    assert_success
    assert_equal "$(held_calls)" earlier
    assert_line --regexp '^held 0x2000 for (19[0-9]|[2-9][0-9][0-9]) ms$'
    assert_line --regexp '^streamsan: provoke: delaying cuMemsetD8Async at app.c:[0-9]+$'
    assert_line --regexp '^streamsan: provoke: delayed 1 call, by 200(\.0)? ms in all$'
    refute_line 'errno lost'
}

@test "ID:2 holds the later call" {
    first_run
    traced --provoke="$id:2" --provoke-from=run.json ./app
    assert_equal "$(held_calls)" later
}

@test "a trace serves as well as a report, and so does a report with a BOM and CRLF, with the id in capitals" {
    first_run
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' run.json; } >saved.json
    for source in run.trace saved.json; do
        traced --provoke="${id^^}" --provoke-from=$source ./app
        assert_equal "$(held_calls)" earlier
    done
}

@test "the site is found in a stripped program, and in a child of a shell" {
    strip app
    first_run
    traced --provoke="$id" --provoke-from=run.json sh -c './app; ./app'
    assert_equal "$(held_calls)" 'earlier earlier'
}

@test "a line of Python is found again" {
    python3 -c 'import ctypes, sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 14))' || skip "no known Python"
    cat >race.py <<'END'
from ctypes import CDLL, byref, c_size_t, c_void_p
cuda, buffer, first, second = CDLL("./libcuda.so.1"), c_void_p(), c_void_p(), c_void_p()
cuda.cuInit(0)
cuda.cuMemAlloc_v2(byref(buffer), c_size_t(64))
cuda.cuStreamCreate(byref(first), 1)
cuda.cuStreamCreate(byref(second), 1)
cuda.cuMemsetD8Async(buffer, 0, c_size_t(64), first)
cuda.cuMemsetD8Async(buffer, 0, c_size_t(64), second)
END
    traced --json=run.json python3 race.py
    traced --provoke="$(jq -r '.findings[0].id' run.json)" --provoke-from=run.json python3 race.py
    assert_line --partial 'delaying cuMemsetD8Async at race.py:7'
    assert_line --partial 'held 0x2000 for'
    assert_line --partial 'delayed 1 call,'
}

@test "a plain copy is held like any other work" {
    for seed in {1..8}; do
        traced --provoke --seed="$seed" ./app 0
        [[ $(held_calls) != earlier ]] || return 0
    done
    fail "no seed held it"
}

@test "delays add no record and change no finding" {
    first_run 3
    STREAMSAN_PROVOKE_SECONDS=0.1 traced --provoke="$id" --provoke-from=run.json --json=new.json --trace=new.trace ./app 3
    assert_equal "$(held_calls)" 'earlier earlier earlier'
    assert_equal "$(jq 'del(.findings[].process)' new.json)" "$(jq 'del(.findings[].process)' run.json)"
    assert_equal "$("$streamsan" dump new.trace | wc -l)" "$("$streamsan" dump run.trace | wc -l)"
}

@test "one budget bounds the delays of all processes" {
    first_run
    STREAMSAN_PROVOKE_SECONDS=0.1 traced --provoke="$id" --provoke-from=run.json sh -c './app 400; echo next; ./app'
    assert_line --regexp 'delayed 1[0-9][0-9] calls, by (99\.[0-9]|100(\.0)?) ms in all; that spent the budget'
    refute_output --regexp 'next.*held'
}

@test "a line that races with itself gets unequal delays" {
    first_run 2 loop
    traced --provoke="$id" --provoke-from=run.json ./app 2 loop
    assert_line --regexp 'delayed 2 calls, by 344(\.0)? ms in all$'
}

@test "a site that is never reached is reported" {
    first_run
    traced --provoke="$id" --provoke-from=run.json ./app 2 loop
    assert_equal "$(held_calls)" ''
    assert_line --regexp 'nothing was delayed: cuMemsetD8Async at app.c:[0-9]+ was never reached'
}

@test "a driver that cannot hold a stream is reported, and the program runs on" {
    first_run
    FAKE_CUDA_CANNOT_PIN=1 traced --provoke="$id" --provoke-from=run.json ./app
    assert_success
    assert_line later
    assert_line --partial 'delayed 0 calls; the driver refused to hold a stream for 1 more'
}

@test "random places are printed as a seed, which repeats them" {
    export STREAMSAN_PROVOKE_SECONDS=0.1
    places() { grep -n '^held' <<<"$output" | cut -d' ' -f1,2; }
    traced --provoke ./app 100
    seed=$(sed -n 's/.*--seed=\([0-9]*\) repeats them/\1/p' <<<"$output") chosen=$(places)
    assert [ -n "$chosen" ]
    traced --provoke --seed="$seed" ./app 100
    assert_equal "$(places)" "$chosen"
    traced --provoke --seed=$((seed + 1)) ./app 100
    assert [ "$(places)" != "$chosen" ]
}

@test "each kind of finding delays the side that a lucky run finishes first" {
    from_trace wait-on-wrong-event
    assert_line --partial "delaying cudaMemcpyAsync at wait-on-wrong-event.cu:$(marked_line events/wait-on-wrong-event first)"
    from_trace download-read-early
    assert_line --partial 'delaying cudaMemcpyAsync at download-read-early.cu'
    from_trace graph-relaunch-overwrites-output :2
    assert_line --partial 'delaying cudaGraphLaunch at'
    from_trace malloc-async-used-too-early
    assert_line --partial 'delaying cudaMallocAsync at'
    from_trace query-before-record
    assert_line --partial 'delaying cudaEventRecord at'
}

@test "a finding with nothing to delay is refused with the reason" {
    from_trace pageable-async-upload
    refused "cannot provoke $id (pageable-async-copy): its kind is not a race"
    from_trace graph-missing-edge
    refused 'both operations are nodes of one graph launch'
    from_trace download-read-early :2
    refused 'that side is not work in a stream'
}

@test "a bad id or a bad combination is refused before the program starts" {
    first_run
    traced --provoke="$id" ./app
    refused "then pass --provoke=$id --provoke-from=FILE"
    traced --provoke=00000000 --provoke-from=run.json ./app
    refused "run.json has no finding with the id 00000000: it has $id"
    for bad in race "${id}0" "$id:3"; do
        traced --provoke="$bad" --provoke-from=run.json ./app
        refused "'$bad' is not a finding's id"
    done
    traced --provoke --provoke-from=run.json ./app
    refused 'pass --provoke=ID'
    traced --provoke="$id" --provoke-from=run.json --seed=1 ./app
    refused '--seed chooses random places'
    STREAMSAN_PROVOKE_SECONDS=soon traced --provoke ./app
    refused 'STREAMSAN_PROVOKE_SECONDS: expected a number'
}

@test "a file that is no report is refused with the cause" {
    echo hello >text && : >empty && echo '{"findings": [' >cut.json && echo '{}' >other.json
    echo '{"findings": [{"id": "00000000", "kind": "stream-race", "operations": [{"stream": "s"}]}]}' >bare.json
    while read -r file cause; do
        traced --provoke=00000000 --provoke-from="$file" ./app
        refused "$cause"
    done <<END
missing cannot read missing: No such file or directory
. cannot read .: Is a directory
text text is neither a JSON report nor a usable trace
empty empty is neither a JSON report nor a usable trace
cut.json cut.json:2: not valid JSON
other.json other.json has no list of findings
bare.json the report has no stack for the call to delay
END
}
