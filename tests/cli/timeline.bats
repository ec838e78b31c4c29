#!/usr/bin/env bats
# --timeline: Trace Event JSON, from recorded traces and from the stand-in driver.
# shellcheck disable=SC2016 # jq expands its own variables

setup() {
    bats_load_library bats-support
    bats_load_library bats-assert
    streamsan=$BUILD/bin/streamsan traces=$BATS_TEST_DIRNAME/../data/traces
    cd "$BATS_TEST_TMPDIR" || return
}

# draw TRACE_NAME...
draw() {
    local names=("${@/#/$traces/}")
    "$streamsan" report --timeline=timeline.json --json=report.json "${names[@]/%/.trace}" 2>/dev/null || true
}

# ask FILTER: it gets the events, and may use `track` and `slice` on an event.
ask() {
    run jq -r '.traceEvents as $all
        | def track: . as $e | $all[] | select(.name == "thread_name" and .tid == $e.tid) | .args.name
                     | sub("thread [0-9]+"; "thread") | sub(" \\(non-blocking\\)"; "");
          def slice: . as $e | [$all[] | select(.ph == "X" and .tid == $e.tid and .ts <= $e.ts and $e.ts <= .ts + .dur)]
                     | last.name;
          def arrows: map(select(.cat == "wait")) | group_by(.id)[] | map("\(slice) on \(track)") | join(" -> ");
          $all | '"$1" timeline.json
    assert_success
}

stand_in() {
    [[ -e $BUILD/tests/fake_cuda/app ]] || skip "the probe needs the CUDA toolkit's headers"
    export STREAMSAN_CUPTI=$BUILD/tests/fake_cuda/cupti/libcupti.so.13
    app=$BUILD/tests/fake_cuda/app
}

@test "streams and threads have tracks, named as in the report, and kernels have their names and lines" {
    draw wait-on-wrong-event.bug
    ask '.[] | select(.ph == "X") | "\(track): \(.name) \(.args.source)"'
    assert_line --regexp '^stream 2: cudaMemcpyAsync .*wait-on-wrong-event.cu:[0-9]+$'
    assert_line --regexp '^stream 1: delay .*wait-on-wrong-event.cu:[0-9]+$'
    assert_line --regexp '^thread: cudaLaunchKernel '
    assert_line --regexp '^the legacy default stream: cudaMemcpy '
}

@test "an arrow leads from the record that a wait really took" {
    draw wait-on-wrong-event.bug
    ask arrows
    assert_line 'cudaEventRecord on stream 2 -> cudaStreamWaitEvent on stream 3'
    refute_line 'cudaEventRecord on stream 1 -> cudaStreamWaitEvent on stream 3'
    assert_line 'cudaMemcpyAsync on stream 3 -> cudaDeviceSynchronize on thread'
    draw wait-on-wrong-event.fixed
    ask arrows
    assert_line 'cudaEventRecord on stream 1 -> cudaStreamWaitEvent on stream 3'
}

@test "a wait for an event that has no record yet has no arrow" {
    draw wait-before-record.bug
    ask arrows
    refute_line --partial '-> cudaStreamWaitEvent'
}

@test "both sides of a finding are marked, each in its own process" {
    draw clean-polling.fixed wait-on-wrong-event.bug download-read-early.bug
    local races=() kind pid id
    # Processes are numbered in the order in which they ran.
    for kind in stream-race host-race; do
        read -r id pid <<<"$(jq -r ".findings[] | select(.kind == \"$kind\") | \"\(.id) \(.process.pid)\"" report.json)"
        ask ".[] | select(.name == \"process_name\" and (.args.name | contains(\"(pid $pid \"))) | .pid"
        races+=("$output error[$kind] $id")
    done
    ask '.[] | select(.cat == "finding") | "\(.pid) \(.name): \(slice) on \(track)"'
    assert_equal "${#lines[@]}" 4
    assert_line "${races[0]}: cudaMemcpyAsync on stream 1"
    assert_line "${races[0]}: cudaMemcpyAsync on stream 3"
    assert_line "${races[1]}: cudaMemcpyAsync on stream 1"
    assert_line --regexp "^$(tr "[]" .. <<<"${races[1]}"): [A-Za-z]+ on thread$"
}

@test "a hang shows the wait that never returned" {
    draw hang-in-host-function.bug
    ask '.[] | select(.args.never_returned) | .name'
    assert_output --regexp 'Synchronize'
}

@test "over all recorded traces, slices nest, arrows have two ends, and the bytes are the same each time" {
    for file in timeline.json again.json; do
        "$streamsan" report --timeline=$file "$traces" 2>/dev/null || true
    done
    cmp timeline.json again.json
    ask 'map(select(.ph == "X")) | length > 1000'
    assert_output true
    ask 'map(select(.ph == "X")) | group_by(.tid)[] | sort_by(.ts) | . as $s | range(1; length) as $i
         | ($s[$i - 1] | .ts + .dur) as $stop | $s[$i] | select(.ts < $stop - 0.0005 and .ts + .dur > $stop + 0.0005)'
    assert_output ''
    ask 'map(select(.cat == "wait")) | group_by(.id)[] | select(map(.ph) != ["s", "f"] or .[0].ts > .[1].ts)'
    assert_output ''
}

@test "a cut trace gives a valid timeline of what is there" {
    trace=$traces/wait-on-wrong-event.bug.trace
    head -c $(($(stat -c %s "$trace") - 300)) "$trace" >cut.trace
    run "$streamsan" report --timeline=timeline.json "$trace"
    ask '.[] | select(.cat == "work") | .name'
    whole=$output
    run "$streamsan" report --timeline=timeline.json cut.trace
    assert_output --partial 'cut short'
    ask '.[] | select(.cat == "work") | .name'
    assert_line --index 0 cudaMemcpy
    assert_equal "$output" "${whole:0:${#output}}"
}

@test "quotes, control characters and stray bytes in a name stay text" {
    stand_in
    name=$'a"b\\\n\e<\xff'
    cp "$app" "$name"
    cp "$BUILD/tests/fake_cuda/libcuda.so.1" .
    run "$streamsan" --timeline=timeline.json "./$name" start race
    ask '.[] | select(.name == "process_name") | .args.name'
    assert_output --regexp '^a"b[\]'
    assert_output --partial '<\xff (pid '
}

@test "a long run fills the timeline, says so, and still has its late finding marked" {
    stand_in
    run "$streamsan" --timeline=timeline.json "$app" start flood flood race
    assert_output --partial 'the timeline is full at 500000 slices and arrows'
    assert [ "$(wc -l <timeline.json)" -lt 500100 ]
    run tail -n 4 timeline.json
    assert_line --index 0 --partial '"s":"p","cat":"finding","name":"error[stream-race]'
    assert_line --index 2 --partial 'the timeline is full from here'
}
