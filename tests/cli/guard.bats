#!/usr/bin/env bats
# The page guard on ordinary memory. Each case in tests/cli/guard also checks its own pages, and fails if they are wrong.

setup() {
    load ../support/verdicts
    cases=$BUILD/tests/guard/cases
}

@test "refilling an upload's source is a race" {
    trace "$cases" refill_upload
    assert_races error CPU
}

@test "an early read through memcpy names the caller's line" {
    trace "$cases" read_download
    assert_races error CPU
    line=$(grep -n '// early read' "$BATS_TEST_DIRNAME/guard/memory_cases.c" | cut -d: -f1)
    assert_output --partial "memory_cases.c:$line"
}

@test "reading an upload's source is fine" {
    trace "$cases" read_upload
    assert_fully_clean
}

@test "a call whose record is over a megabyte is watched too" {
    trace "$cases" large_batch
    assert_races error CPU
}

@test "with no memory to follow such a call, it is a blind spot" {
    trace "$cases" large_batch_without_memory
    assert_no_finding
    assert_blind_spot 'very large call or graph: memory ran out'
}

@test "other bytes of the page are fine" {
    trace "$cases" other_half
    assert_fully_clean
}

@test "the rest of a page stays watched after other bytes were touched" {
    trace "$cases" other_half_then_conflict
    assert_races error CPU
}

@test "bytes between the rows of a pitched copy are fine" {
    trace "$cases" between_rows
    assert_fully_clean
}

@test "strlen's reading ahead into a download is no race" {
    trace "$cases" string_beside_download
    assert_fully_clean
}

@test "memcpy of a download is a race, even just after its neighbour" {
    trace "$cases" copy_neighbour_then_download
    assert_races error CPU
}

@test "one instruction may touch two guarded pages" {
    trace "$cases" across_two_pages
    assert_fully_clean
}

@test "a hot loop beside a download costs only its page, and is reported" {
    trace "$cases" hot_neighbour
    assert_no_finding
    assert_blind_spot 'busy pages'
}

@test "a large buffer in a hot loop is sampled, and that is reported" {
    trace "$cases" hot_large_buffer
    assert_no_finding
    assert_blind_spot 'only some pages'
}

@test "waits that are passed over while nothing is watched release nothing, and later ones still do" {
    trace "$cases" watch_after_many_idle_waits
    assert_fully_clean
}

@test "each of 100,000 buffers is known for as long as it lives" {
    trace "$cases" many_buffers_in_any_order
    assert_no_finding
    assert_equal "$(jq '[.blind_spots[] | select(.what | startswith("CPU"))]' "$(report)")" '[]'
}

@test "a tight loop is sampled only where each use is waited for at once, and only after many turns" {
    trace "$cases" download_and_wait
    assert_no_finding
    trace "$cases" download_and_wait_with_one_early_read
    assert_races error CPU
    trace "$cases" download_and_more_work_with_one_early_read
    assert_races error CPU
}

@test "a page that other threads crowd is guarded for a call site's first uses, and is then a blind spot" {
    trace "$cases" crowded_page
    assert_no_finding
    assert_blind_spot 'busy pages'
    trace "$cases" crowded_page_with_early_read
    assert_races error CPU
}

@test "events, other streams and host functions release just what they cover" {
    trace "$cases" routes_of_release
    assert_fully_clean
}

@test "freed pages are left to their next owner" {
    trace "$cases" freed_and_mapped_again
    assert_finished
}

@test "a kernel's argument guards its whole allocation" {
    trace "$cases" kernel_argument
    assert_races warning CPU
}

@test "a kernel that is handed a second address guards the first" {
    trace "$cases" device_alias
    assert_no_finding
}

@test "managed memory is watched, or reported as not watched" {
    trace "$cases" managed
    if grep -qw ospke /proc/cpuinfo; then assert_races error CPU; else assert_blind_spot 'protection keys'; fi
}

@test "a kernel guards only the pages that its PTX may touch, so that a raw system call works on the others" {
    trace "$cases" pages_beside_a_kernel
    assert_fully_clean
}

@test "and so it does under --record" {
    run timeout 60 "$BUILD/bin/streamsan" --record="$BATS_TEST_TMPDIR/traces" "$cases" pages_beside_a_kernel
    assert_success
}

@test "races on those pages are found, launch by launch" {
    for name in bounded_output_read_early bounded_input_refilled bounds_follow_the_arguments; do
        trace "$cases" "$name"
        assert_races error CPU
    done
}

@test "a loaded index or pointer, or a descriptor, still guards whole buffers" {
    trace "$cases" unbounded_accesses_guard_whole_buffers
    assert_no_finding
}

@test "each launch of a graph guards its nodes' memory" {
    trace "$cases" graph_replay
    assert_races error CPU
}

@test "a graph's disabled node guards nothing" {
    trace "$cases" disabled_node
    assert_fully_clean
}

@test "a host function's access leaves the page watched for the next one" {
    trace "$cases" early_write_after_host_function
    assert_races error CPU
}

@test "the driver's own accesses are not recorded" {
    trace "$cases" driver_access
    assert_fully_clean
}

@test "a host function may fill the source of a later upload" {
    trace "$cases" host_function_fills_upload
    assert_fully_clean
}

@test "pages that registered memory shares with the heap are left alone" {
    trace "$cases" registered_heap
    assert_no_finding
    assert_blind_spot 'shares a page'
}

@test "registered memory on a stack is left alone" {
    trace "$cases" registered_stack
    assert_no_finding
    assert_blind_spot 'on a stack'
}

@test "the target's own mprotect stands" {
    trace "$cases" own_protection
    assert_no_finding
}

@test "more uses than can be watched are reported, and all are released" {
    trace "$cases" many_watches
    assert_no_finding
    assert_blind_spot 'too many'
}

@test "--no-host-guard protects nothing" {
    trace --no-host-guard "$cases" unguarded
    assert_fully_clean
}

@test "a handler installed before the guard gets the real faults" {
    trace "$cases" handler_before
    assert_races error CPU
}

@test "a handler installed after the guard gets the real faults" {
    trace "$cases" handler_after
    assert_races error CPU
}

@test "a child of vfork cannot reset its parent's handler" {
    trace "$cases" handler_reset_after_vfork
    assert_races error CPU
}

@test "a target built with AddressSanitizer is guarded, and still reports its own crashes" {
    [[ -x $cases-asan ]] || skip "the compiler has no AddressSanitizer"
    ASAN_OPTIONS=detect_leaks=0 trace "$cases-asan" read_download
    assert_races error CPU
    trace "$cases-asan" crash
    assert_output --partial "AddressSanitizer: SEGV"
}

@test "a handler for stack overflows keeps its alternate stack" {
    trace "$cases" stack_overflow_handler
    assert_races error CPU
}

@test "a real crash is still a crash" {
    trace "$cases" crash
    assert_failure 139
    assert_equal "${lines[-1]##*, }" 'try --no-host-guard'
    trace --no-host-guard "$cases" crash
    refute_output --partial 'try --no-host-guard'
}

@test "a jump into a guarded page is still a crash" {
    trace "$cases" jump_into_guarded_page
    assert_failure 139
}

@test "a crash in the target's handler ends the target" {
    trace "$cases" crash_in_handler
    assert_failure 139
}

@test "a SIGTRAP that is not the guard's ends the target" {
    trace "$cases" sent_trap
    assert_failure 133
}

@test "a thread that blocks all signals survives, and reads its mask back" {
    trace "$cases" signals_blocked
    assert_races error CPU
}

@test "a handler that blocks all signals may touch a guarded page" {
    trace "$cases" access_in_masked_handler
    assert_fully_clean
}

@test "threads fault while the page is guarded and released" {
    trace "$cases" many_threads
    assert_no_finding
}

@test "threads that race at once are caught" {
    trace "$cases" many_threads_race
    assert_races error CPU
}

@test "a contended mutex on a guarded page works" {
    trace "$cases" mutex_on_page
    assert_no_finding
    assert_blind_spot 'holds a lock'
}

@test "a forked child's early read is a race, at its own line" {
    trace "$cases" fork_child_reads_early
    assert_races error CPU
    line=$(grep -n '// in the child' "$BATS_TEST_DIRNAME/guard/process_cases.c" | cut -d: -f1)
    assert_output --partial "process_cases.c:$line"
    trace "$cases" fork_child_saves_early
    assert_races error fwrite
    run "$BUILD/bin/streamsan" --record="$BATS_TEST_TMPDIR/traces" "$cases" fork_child_reads_early
    run "$BUILD/bin/streamsan" report "$BATS_TEST_TMPDIR/traces"
    assert_failure 66
}

@test "a forked child may read once its parent has waited" {
    trace "$cases" fork_child_is_told
    assert_fully_clean
}

@test "a sweep over half of a buffer leaves the other half watched" {
    trace "$cases" busy_half_then_early_read
    assert_races warning CPU
}

@test "an atomic beside a download leaves its page watched" {
    trace "$cases" atomic_then_early_read
    assert_races error CPU
}

@test "random system calls, locks and signals on guarded pages give what they give without the guard" {
    for seed in 1 2 3 4 5; do
        SEED=$seed trace --no-host-guard --log-file=/dev/null "$cases" random_calls
        unguarded=$output
        SEED=$seed trace --log-file=/dev/null "$cases" random_calls
        assert_no_finding
        assert_output "$unguarded"
    done
}

@test "a wait on a semaphore may be restarted after its page was guarded" {
    trace "$cases" restarted_semaphore_wait
    assert_no_finding
}

@test "asynchronous I/O and a spawn from guarded words work, and the guard says that it stood down" {
    for name in asynchronous_read spawn_from_guarded_words; do
        trace "$cases" "$name"
        assert_no_finding
        assert_blind_spot 'the kernel could reach any memory'
    done
}

@test "registered huge pages are left alone" {
    trace "$cases" registered_huge_page
    [[ $output != *'no huge pages'* ]] || skip "the kernel has no huge pages"
    assert_blind_spot 'huge pages'
}

@test "system calls and stdio work on guarded bytes, and are races" {
    trace "$cases" system_calls_race
    assert_races error write read writev readv send recv sendmsg recvmsg pwrite pread fwrite fread
}

@test "system calls and stdio on other bytes of the page are fine" {
    trace "$cases" system_calls_beside
    assert_fully_clean
}

@test "a short read counts only what it filled" {
    trace "$cases" short_read
    assert_fully_clean
}

@test "a blocked read survives work queued on its page" {
    trace "$cases" read_blocks_while_work_is_queued
    assert_fully_clean
}

@test "a shim that was not preloaded guards nothing, and says so" {
    # shellcheck disable=SC2016 # for the inner shell. An empty socket keeps the shim from being preloaded again
    trace sh -c 'STREAMSAN_SOCKET= env -u LD_PRELOAD STREAMSAN_SOCKET="$STREAMSAN_SOCKET" "$@"' sh \
        "${cases%/*}/load" "$cases.so" short_read
    assert_no_finding
    assert_blind_spot 'out of LD_PRELOAD'
}

@test "a launch in the middle of a run has its buffer watched until the run is waited for" {
    trace "$cases" runs_of_launches
    assert_no_finding
}
