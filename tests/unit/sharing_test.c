// Two processes that share memory and events, on made-up records.
#include "support/verdict.h"
#include "trace/library_call.h"

enum { GIVER = 1, TAKER, MEMORY_KEY = 0x71, EVENT_KEY = 0x73, HANDLE = 0x900 };
static const uint64_t OPENED = 5ULL << 40; // where the taker has the buffer

static uint64_t theirs, event, their_event; // `one`, `buffer` and `event` are the giver's

// Each process defines its own stacks, under the same ids.
static void in(uint32_t process) {
    script_send(RECORD_SWITCH, &(struct text_record){.id = process}, NULL, 0);
    memset(script.has_stack, 0, sizeof script.has_stack);
    script.thread = process;
}

static void share(enum sharing_act act, uint64_t handle, uint64_t key) {
    script_send(RECORD_SHARING,
                &(struct sharing_record){.call = script_call(0), handle, key, handle, BYTES, .act = act}, NULL, 0);
}

static uint64_t new_foreign_event(void) {
    script_handle(RECORD_EVENT, ++script.next_handle, EVENT_FOREIGN);
    return script.next_handle;
}

static void start_taker(void) {
    script_start_process(TAKER, -1, 0);
    in(TAKER);
    theirs = new_stream(STREAM_NON_BLOCKING);
}

static void open_event(uint64_t key) {
    their_event = new_foreign_event();
    share(SHARING_IMPORT_EVENT, their_event, key);
}

static void export_both(enum sharing_act act) {
    event = new_foreign_event();
    share(act, buffer, MEMORY_KEY);
    share(SHARING_EXPORT_EVENT, event, EVENT_KEY);
}

static void import_both(void) {
    start_taker();
    AT(share(SHARING_IMPORT_MEMORY, OPENED, MEMORY_KEY));
    open_event(EVENT_KEY);
    in(GIVER);
}

static void begin_joined(void) {
    begin();
    export_both(SHARING_EXPORT_MEMORY);
    import_both();
}

static void expect_consistent(const char *findings) {
    assert_true(analysis_is_consistent(&analysis));
    EXPECT(findings);
}

static unsigned line_of(const struct citation *citation) {
    return stack_top(citation->stack)->place.line;
}

TEST(a_race_names_both_processes_and_their_own_lines) {
    begin_joined();
    unsigned first = (AT(writes(one, buffer + 16, 16)), script.line);
    in(TAKER);
    AT(reads(theirs, OPENED, 16));
    unsigned second = (AT(reads(theirs, OPENED + 16, 1)), script.line);
    expect_consistent("error stream-race");
    const struct finding *finding = first_finding();
    const struct citation *cited = finding->citations.items;
    assert_true(line_of(&cited[0]) == first && line_of(&cited[1]) == second && finding->count == 1);
    assert_true(citation_process(finding, &cited[0])->pid == GIVER &&
                citation_process(finding, &cited[1])->pid == TAKER);
    assert_string_equal(finding->why, "nothing makes stream 1 wait for stream 1 of process 1");
    assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
}

TEST(a_shared_event_orders_them_both_ways) {
    begin_joined();
    for (int turn = 0; turn < 3; turn++) {
        in(GIVER);
        WAIT(one, event);
        AT(writes(one, buffer, BYTES));
        RECORD(event, one);
        in(TAKER);
        WAIT(theirs, their_event);
        AT(reads(theirs, OPENED, BYTES));
        RECORD(their_event, theirs);
    }
    expect_consistent("");
    assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
}

TEST(an_event_may_be_recorded_before_it_is_opened_and_destroyed_after) {
    begin();
    export_both(SHARING_EXPORT_MEMORY);
    AT(writes(one, buffer, BYTES));
    RECORD(event, one);
    WAIT(other, event);
    import_both();
    script_handle(RECORD_EVENT_END, event, 0);
    in(TAKER);
    WAIT(theirs, their_event);
    AT(reads(theirs, OPENED, BYTES));
    expect_consistent("");
    assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
}

TEST(what_one_process_has_learnt_counts_for_the_other) {
    begin_joined();
    AT(writes(one, buffer, BYTES));
    SYNCHRONISE(one);
    in(TAKER);
    AT(writes(theirs, OPENED, BYTES));
    expect_consistent("");
}

TEST(a_wait_that_came_before_the_other_processs_record_is_blamed) {
    for (int reader_first = 0; reader_first < 2; reader_first++) {
        begin_joined();
        if (!reader_first)
            AT(writes(one, buffer, BYTES));
        in(TAKER);
        WAIT(theirs, their_event);
        AT(reads(theirs, OPENED, BYTES));
        in(GIVER);
        if (reader_first)
            AT(writes(one, buffer, BYTES));
        RECORD(event, one);
        expect_consistent("error unrecorded-event");
        assert_says(first_finding()->fix, "the other process");
    }
}

TEST(a_flag_in_shared_memory_orders_them_whichever_comes_first) {
    for (int waits_first = 0; waits_first < 2; waits_first++) {
        begin_joined();
        for (int step = 0; step < 2; step++) {
            if (step == waits_first) {
                in(GIVER);
                AT(writes(one, buffer + 16, 16));
                AT(value(RECORD_VALUE_WRITE, one, buffer, 1));
            } else {
                in(TAKER);
                AT(value(RECORD_VALUE_WAIT, theirs, OPENED, 1));
                AT(reads(theirs, OPENED + 16, 16));
            }
        }
        expect_consistent("");
    }
}

static void start_collective(uint64_t stream) {
    struct {
        uint64_t argument;
        struct library_call_item call;
    } tail = {.call = {.flags = LIBRARY_CALL_COMMUNICATES, .serial = 1}};
    uint32_t kernel = new_kernel("ncclDevKernel_AllReduce", "");
    struct launch_record record = {.call = script_call(WORK_IN_LIBRARY_CALL),
                                   .stream = stream,
                                   .grid = {1, 1, 1},
                                   .block = {1, 1, 1},
                                   .kernel = kernel,
                                   .count = sizeof tail.argument};
    script_send(RECORD_LAUNCH, &record, &tail, sizeof tail);
}

TEST(a_collective_under_way_makes_a_race_between_processes_a_warning) {
    for (int is_over = 0; is_over < 2; is_over++) {
        begin_joined();
        in(TAKER);
        AT(start_collective(theirs));
        if (is_over)
            SYNCHRONISE(theirs);
        AT(reads(theirs, OPENED, BYTES));
        in(GIVER);
        AT(writes(one, buffer, BYTES));
        expect_consistent(is_over ? "error stream-race" : "warning stream-race");
    }
}

TEST(an_event_that_was_not_seen_exported_gives_no_error) {
    begin_joined();
    AT(writes(one, buffer, BYTES));
    in(TAKER);
    open_event(EVENT_KEY + 2);
    WAIT(theirs, their_event);
    AT(reads(theirs, OPENED, BYTES));
    expect_consistent("warning stream-race");
    assert_int_equal(blind_spots_saying("wait for another process"), 1);
}

TEST(a_peer_that_is_not_traced_is_a_blind_spot_on_either_side) {
    begin();
    share(SHARING_EXPORT_MEMORY, buffer, MEMORY_KEY);
    AT(writes(one, buffer, BYTES));
    start_taker();
    share(SHARING_IMPORT_MEMORY, OPENED, MEMORY_KEY + 2);
    AT(writes(theirs, OPENED, BYTES));
    expect_consistent("");
    assert_int_equal(blind_spots_saying("memory shared with a process"), 2);
}

TEST(what_nccl_and_mpi_share_is_their_business) {
    static const char *const modules[] = {"libnccl.so.2", "libuct.so.0"};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        begin();
        script.module = modules[i];
        AT(export_both(SHARING_EXPORT_MEMORY));
        import_both();
        script.module = NULL;
        AT(writes(one, buffer, BYTES));
        in(TAKER);
        AT(writes(theirs, OPENED, BYTES));
        expect_consistent("");
        assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
    }
}

static void give_up(bool by_exit) {
    in(GIVER);
    if (by_exit) {
        AT(share(SHARING_EXIT, 0, 0));
        script_send(RECORD_PROCESS_END, &(struct end_record){0}, NULL, 0);
    } else {
        AT(free_memory(buffer));
    }
    in(TAKER);
}

TEST(a_use_must_be_over_before_the_exporters_free_or_exit) {
    for (int by_exit = 0; by_exit < 2; by_exit++) {
        enum { WAITED, PENDING, LATER };
        for (int use = WAITED; use <= LATER; use++) {
            begin_joined();
            if (use == LATER)
                give_up(by_exit);
            in(TAKER);
            AT(reads(theirs, OPENED, BYTES));
            if (use == WAITED)
                SYNCHRONISE(theirs);
            if (use != LATER)
                give_up(by_exit);
            expect_consistent(use == WAITED ? "" : "error use-after-free");
            assert_true(use == WAITED || first_finding()->citations.items[1].peer->pid == GIVER);
        }
    }
}

TEST(a_peer_may_end_while_a_conflict_with_it_is_held) {
    begin_joined();
    AT(launch(one, new_kernel("fill", FILL_PTX), buffer, 0));
    in(TAKER);
    WAIT(theirs, their_event);
    AT(reads(theirs, OPENED, BYTES));
    in(GIVER);
    script_send(RECORD_PROCESS_END, &(struct end_record){0}, NULL, 0);
    in(TAKER);
    AT(reads(theirs, OPENED, BYTES));
    expect_consistent("error stream-race");
    assert_string_equal(first_finding()->citations.items[0].kernel, "fill");
}

TEST(imported_pool_memory_exists_only_once_its_stream_gets_there) {
    for (int waits = 0; waits < 2; waits++) {
        begin();
        buffer = AT(new_memory_in(one, BYTES));
        export_both(SHARING_EXPORT_POINTER);
        RECORD(event, one);
        import_both();
        in(TAKER);
        if (waits)
            WAIT(theirs, their_event);
        AT(writes(theirs, OPENED, BYTES));
        expect_consistent(waits ? "" : "error use-before-alloc");
    }
}

TEST(virtual_memory_is_joined_by_its_handle_and_outlives_its_exporter) {
    for (int maps_first = 0; maps_first < 2; maps_first++) {
        begin();
        for (int step = 0; step < 2; step++) {
            if (step == maps_first)
                share(SHARING_EXPORT_HANDLE, HANDLE, MEMORY_KEY);
            else
                buffer = place(MEMORY_VIRTUAL, 3ULL << 40, BYTES, HANDLE);
        }
        share(SHARING_RELEASE_HANDLE, HANDLE, 0);
        AT(writes(one, buffer, BYTES));
        start_taker();
        share(SHARING_IMPORT_HANDLE, HANDLE + 1, MEMORY_KEY);
        place(MEMORY_VIRTUAL, OPENED, BYTES, HANDLE + 1);
        share(SHARING_RELEASE_HANDLE, HANDLE + 1, 0);
        AT(reads(theirs, OPENED, BYTES));
        give_up(true);
        AT(writes(theirs, OPENED, BYTES));
        expect_consistent("error stream-race");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_names_both_processes_and_their_own_lines),
        cmocka_unit_test(a_shared_event_orders_them_both_ways),
        cmocka_unit_test(an_event_may_be_recorded_before_it_is_opened_and_destroyed_after),
        cmocka_unit_test(what_one_process_has_learnt_counts_for_the_other),
        cmocka_unit_test(a_wait_that_came_before_the_other_processs_record_is_blamed),
        cmocka_unit_test(a_flag_in_shared_memory_orders_them_whichever_comes_first),
        cmocka_unit_test(a_collective_under_way_makes_a_race_between_processes_a_warning),
        cmocka_unit_test(an_event_that_was_not_seen_exported_gives_no_error),
        cmocka_unit_test(a_peer_that_is_not_traced_is_a_blind_spot_on_either_side),
        cmocka_unit_test(what_nccl_and_mpi_share_is_their_business),
        cmocka_unit_test(a_use_must_be_over_before_the_exporters_free_or_exit),
        cmocka_unit_test(a_peer_may_end_while_a_conflict_with_it_is_held),
        cmocka_unit_test(imported_pool_memory_exists_only_once_its_stream_gets_there),
        cmocka_unit_test(virtual_memory_is_joined_by_its_handle_and_outlives_its_exporter),
    };
    int failures = cmocka_run_group_tests_name("sharing", tests, NULL, NULL);
    analysis_free(&analysis);
    return failures != 0;
}
