// The ordering rules of streamsan-hazards(7), one short program each.
#include "support/verdict.h"

#define RACE "error stream-race"
#define WRITE_IN(stream) AT(writes(stream, buffer, BYTES))

static const uint64_t PAGEABLE = 0x5000;

static void copy(uint64_t stream, uint32_t flags, enum memory_kind from, uint64_t source, enum memory_kind to,
                 uint64_t target) {
    transfer(
        stream, flags,
        (struct operand_item[]){operand(ACCESS_READ, from, source, BYTES), operand(ACCESS_WRITE, to, target, BYTES)},
        2);
}

static void define_context(uint64_t context, uint32_t device, enum context_kind kind) {
    script_send(RECORD_CONTEXT, &(struct context_record){.context = context, .device = device, .kind = kind}, NULL, 0);
}

TEST(legacy_stream_orders_blocking_streams_only) {
    for (uint32_t flags = 0; flags <= STREAM_NON_BLOCKING; flags++) {
        begin();
        uint64_t first = new_stream(0), second = new_stream(flags);
        WRITE_IN(first);
        script_handle(RECORD_MARKER, STREAM_HANDLE_LEGACY, 0);
        WRITE_IN(second);
        EXPECT(flags ? RACE : "");
    }
}

TEST(per_thread_streams_are_blocking_but_apart) {
    begin();
    WRITE_IN(STREAM_HANDLE_PER_THREAD);
    WRITE_IN(STREAM_HANDLE_LEGACY);
    WRITE_IN(STREAM_HANDLE_PER_THREAD);
    EXPECT("");
    begin();
    WRITE_IN(STREAM_HANDLE_PER_THREAD);
    script.thread = 2;
    WRITE_IN(STREAM_HANDLE_PER_THREAD);
    EXPECT(RACE);
}

TEST(idle_blocking_stream_does_not_cover_the_legacy_one) {
    begin();
    uint64_t blocking = new_stream(0);
    WRITE_IN(STREAM_HANDLE_LEGACY);
    SYNCHRONISE(blocking);
    WRITE_IN(one);
    EXPECT(RACE);
}

TEST(wait_covers_only_what_came_before_it_began) {
    begin();
    struct wait_record wait = {.call = script_call(0), .handle = one, .scope = WAIT_STREAM};
    script_send(RECORD_WAIT_BEGIN, &wait, NULL, 0);
    script.thread = 2;
    WRITE_IN(one);
    script_send(RECORD_WAIT_END, &wait, NULL, 0);
    WRITE_IN(other);
    EXPECT(RACE);
}

TEST(failed_wait_teaches_nothing) {
    begin();
    WRITE_IN(one);
    host_waits(WAIT_STREAM, one, WAIT_FAILED);
    WRITE_IN(other);
    EXPECT(RACE);
}

TEST(order_that_holds_only_in_practice_is_a_note) {
    begin();
    WRITE_IN(one);
    host_waits(WAIT_CONTEXT, script.context, WAIT_IN_PRACTICE);
    WRITE_IN(other);
    EXPECT("note stream-race");
}

TEST(recycled_stream_handle_is_a_new_stream) {
    begin();
    WRITE_IN(one);
    script_handle(RECORD_STREAM_END, one, 0);
    script_handle(RECORD_STREAM, one, STREAM_NON_BLOCKING);
    WRITE_IN(one);
    EXPECT(RACE);
}

TEST(late_report_of_a_destroy_spares_the_handles_new_owner) {
    begin();
    struct handle_record end = {.call = script_call(0), .handle = one};
    script_handle(RECORD_STREAM, one, STREAM_NON_BLOCKING);
    WRITE_IN(one);
    script_send(RECORD_STREAM_END, &end, NULL, 0);
    WRITE_IN(one);
    EXPECT("");
    assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
}

TEST(unknown_stream_is_adopted_as_blocking_and_counted) {
    begin();
    WRITE_IN(0xdead0);
    WRITE_IN(STREAM_HANDLE_LEGACY);
    EXPECT("");
    assert_int_equal(coverage_blind_total(&analysis.coverage), 1);
}

TEST(what_a_plain_copy_teaches_depends_on_its_memory) {
    static const struct {
        enum memory_kind from;
        const char *verdict;
    } cases[] = {
        {MEMORY_PAGEABLE, RACE}, {MEMORY_PINNED, ""}, {MEMORY_DEVICE, RACE}, {MEMORY_MANAGED, "note stream-race"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin();
        uint64_t source = cases[i].from == MEMORY_PAGEABLE ? PAGEABLE : new_memory(cases[i].from, BYTES);
        AT(copy(STREAM_HANDLE_LEGACY, 0, cases[i].from, source, MEMORY_DEVICE, buffer));
        AT(reads(one, buffer, BYTES));
        EXPECT(cases[i].verdict);
    }
}

TEST(plain_pageable_upload_waits_for_earlier_work) {
    begin();
    WRITE_IN(STREAM_HANDLE_LEGACY);
    AT(copy(STREAM_HANDLE_LEGACY, 0, MEMORY_PAGEABLE, PAGEABLE, MEMORY_DEVICE, new_memory(MEMORY_DEVICE, BYTES)));
    WRITE_IN(one);
    EXPECT("");
}

TEST(reusing_a_pageable_source_is_never_an_error) {
    begin();
    AT(copy(one, TRANSFER_ASYNC, MEMORY_PAGEABLE, PAGEABLE, MEMORY_DEVICE, buffer));
    AT(copy(STREAM_HANDLE_LEGACY, 0, MEMORY_DEVICE, new_memory(MEMORY_DEVICE, BYTES), MEMORY_PAGEABLE, PAGEABLE));
    EXPECT("warning pageable-async-copy, note stream-race");
}

TEST(members_of_a_batch_are_unordered) {
    begin();
    uint64_t source = new_memory(MEMORY_DEVICE, BYTES), target = new_memory(MEMORY_DEVICE, BYTES);
    AT(transfer(one, TRANSFER_ASYNC | TRANSFER_BATCH,
                (struct operand_item[]){operand(ACCESS_READ, MEMORY_DEVICE, source, BYTES),
                                        operand(ACCESS_WRITE, MEMORY_DEVICE, buffer, BYTES),
                                        operand(ACCESS_READ, MEMORY_DEVICE, buffer, BYTES),
                                        operand(ACCESS_WRITE, MEMORY_DEVICE, target, BYTES)},
                4));
    EXPECT(RACE);
}

TEST(devices_are_unrelated_until_a_plain_copy_joins_them) {
    for (int joined = 0; joined <= 1; joined++) {
        begin();
        define_context(0x200, 1, CONTEXT_PRIMARY);
        WRITE_IN(one);
        script.context = 0x200;
        host_waits(WAIT_CONTEXT, 0x200, 0);
        struct operand_item ends[] = {operand(ACCESS_READ, MEMORY_DEVICE, 0x10000, 4),
                                      operand(ACCESS_WRITE, MEMORY_DEVICE, 0x20000, 4)};
        ends[0].context = joined ? 0x100 : 0x200;
        ends[1].context = 0x200;
        transfer(STREAM_HANDLE_LEGACY, 0, ends, 2);
        WRITE_IN(STREAM_HANDLE_LEGACY);
        EXPECT(joined ? "" : RACE);
    }
}

TEST(primary_context_includes_its_green_ones) {
    begin();
    define_context(0x100, 0, CONTEXT_PRIMARY);
    define_context(0x200, 0, CONTEXT_GREEN);
    script.context = 0x200;
    WRITE_IN(new_stream(STREAM_NON_BLOCKING));
    host_waits(WAIT_CONTEXT, 0x100, 0);
    WRITE_IN(one);
    EXPECT("");
}

TEST(context_wide_event_gates_every_stream) {
    begin();
    uint64_t event = new_event();
    WRITE_IN(one);
    for (enum record_type type = RECORD_EVENT_RECORD; type <= RECORD_EVENT_WAIT; type++)
        script_send(type, &(struct pair_record){.call = script_call(EVENT_WHOLE_CONTEXT), script.context, event}, NULL,
                    0);
    WRITE_IN(other);
    EXPECT("");
}

TEST(host_learns_when_a_host_function_starts) {
    for (int started = 0; started <= 1; started++) {
        begin();
        WRITE_IN(one);
        pair(RECORD_HOST_FUNCTION, one, 7);
        if (started)
            script_handle(RECORD_HOST_FUNCTION_START, 7, 0);
        WRITE_IN(other);
        EXPECT(started ? "" : RACE);
    }
}

TEST(value_wait_follows_a_satisfying_write_in_either_order) {
    for (uint64_t written = 4; written <= 5; written++) {
        for (int wait_first = 0; wait_first <= 1; wait_first++) {
            begin();
            uint64_t flag = new_memory(MEMORY_DEVICE, 4);
            for (int turn = 0; turn <= 1; turn++) {
                if (turn == wait_first) {
                    WRITE_IN(one);
                    value(RECORD_VALUE_WRITE, one, flag, written);
                } else {
                    value(RECORD_VALUE_WAIT, other, flag, 5);
                    WRITE_IN(other);
                }
            }
            EXPECT(written == 5 ? "" : "warning stream-race");
        }
    }
}

TEST(flag_that_is_set_and_cleared_each_turn_orders_each_turn) {
    begin();
    uint64_t flag = new_memory(MEMORY_DEVICE, 4);
    for (int turn = 0; turn < 3; turn++) {
        value(RECORD_VALUE_WAIT, other, flag, 1);
        AT(reads(other, buffer, BYTES));
        value(RECORD_VALUE_WRITE, other, flag, 0);
        WRITE_IN(one);
        value(RECORD_VALUE_WRITE, one, flag, 1);
        host_waits(WAIT_CONTEXT, script.context, 0);
    }
    EXPECT("");
}

TEST(dependent_launch_overlaps_only_a_kernel) {
    for (int after_kernel = 0; after_kernel <= 1; after_kernel++) {
        begin();
        uint32_t kernel = new_kernel("fill", FILL_PTX);
        if (after_kernel)
            AT(launch(one, kernel, buffer, 0));
        else
            WRITE_IN(one);
        AT(launch(one, kernel, buffer, LAUNCH_PROGRAMMATIC));
        EXPECT(after_kernel ? RACE : "");
    }
}

TEST(hundreds_of_pending_value_waits_make_no_false_error) {
    enum { WAITS = 200 };
    begin();
    uint64_t flag = new_memory(MEMORY_DEVICE, 4), slots = new_memory(MEMORY_DEVICE, WAITS);
    for (uint64_t i = 0; i < WAITS; i++) {
        value(RECORD_VALUE_WAIT, other, flag, i + 1);
        AT(reads(other, slots + i, 1));
    }
    for (uint64_t i = 0; i < WAITS; i++) {
        AT(writes(one, slots + i, 1));
        value(RECORD_VALUE_WRITE, one, flag, i + 1);
    }
    EXPECT("warning stream-race");
}

TEST(wait_for_another_process_makes_a_race_a_warning) {
    begin();
    WRITE_IN(one);
    script_handle(RECORD_FOREIGN_WAIT, other, 0);
    WRITE_IN(other);
    EXPECT("warning stream-race");
}

TEST(strict_threads_warns_of_order_through_another_threads_poll) {
    for (int strict = 0; strict <= 1; strict++) {
        for (uint32_t poller = 1; poller <= 2; poller++) {
            begin_with((struct check_options){.strict_threads = strict}, 0);
            WRITE_IN(one);
            script.thread = poller;
            host_waits(WAIT_STREAM, one, WAIT_QUERY);
            script.thread = 1;
            WRITE_IN(other);
            EXPECT(strict && poller == 2 ? "warning stream-race" : "");
        }
    }
}

TEST(strict_threads_lets_a_new_thread_know_what_the_first_did) {
    begin_with((struct check_options){.strict_threads = true}, 0);
    WRITE_IN(one);
    SYNCHRONISE(one);
    script.thread = 2;
    WRITE_IN(other);
    EXPECT("");
}

TEST(query_covers_only_what_came_before_it_began) {
    for (int early = 0; early <= 1; early++) {
        for (enum wait_scope scope = WAIT_STREAM; scope <= WAIT_EVENT; scope++) {
            begin();
            uint64_t event = new_event();
            RECORD(event, one);
            script.thread = 2;
            struct call call = script_call(WAIT_QUERY);
            script.thread = 1;
            WRITE_IN(one);
            RECORD(event, one);
            script.thread = 2;
            call = early ? call : script_call(WAIT_QUERY);
            script_send(RECORD_WAIT_END, &(struct wait_record){.call = call, scope == WAIT_EVENT ? event : one, scope},
                        NULL, 0);
            WRITE_IN(other);
            EXPECT(early ? RACE : "");
        }
    }
}

// Thread 2 downloads `source` through the legacy stream, and thread 1 writes the buffer meanwhile.
static void download_beside_write(uint64_t source, uint64_t stream, bool announced) {
    script.thread = 2;
    struct wait_record wait = {.call = script_call(WAIT_TEACHES_NOTHING), STREAM_HANDLE_LEGACY, WAIT_STREAM};
    if (announced)
        script_send(RECORD_WAIT_BEGIN, &wait, NULL, 0);
    script.thread = 1;
    WRITE_IN(stream);
    struct operand_item ends[] = {operand(ACCESS_READ, MEMORY_DEVICE, source, BYTES),
                                  operand(ACCESS_WRITE, MEMORY_PAGEABLE, PAGEABLE, BYTES)};
    wait.call.flags = 0;
    script_send(RECORD_TRANSFER, &(struct transfer_record){.call = wait.call, STREAM_HANDLE_LEGACY, COUNT_OF(ends)},
                ends, sizeof ends);
}

TEST(blocking_copy_covers_itself_and_what_came_before_it_began) {
    for (int announced = 0; announced <= 1; announced++) {
        for (int late = 0; late <= 1; late++) {
            begin();
            uint64_t blocking = new_stream(0), source = new_memory(MEMORY_DEVICE, BYTES);
            AT(writes(blocking, source, BYTES));
            download_beside_write(source, blocking, announced);
            AT(writes(other, late ? buffer : source, BYTES));
            EXPECT(late ? RACE : "");
        }
    }
}

TEST(wait_for_a_counter_follows_the_first_write_that_satisfies_it) {
    for (uint64_t wanted = 1; wanted <= 2; wanted++) {
        begin();
        uint64_t counter = new_memory(MEMORY_DEVICE, 4);
        value(RECORD_VALUE_WRITE, one, counter, 1);
        WRITE_IN(one);
        value(RECORD_VALUE_WRITE, one, counter, 2);
        value(RECORD_VALUE_WAIT, other, counter, wanted);
        WRITE_IN(other);
        EXPECT(wanted == 1 ? RACE : "");
    }
}

TEST(finished_write_to_host_memory_may_have_been_undone_by_the_cpu) {
    begin();
    uint64_t flag = new_memory(MEMORY_PINNED, 4);
    for (int turn = 0; turn < 2; turn++) {
        value(RECORD_VALUE_WAIT, other, flag, 1);
        AT(reads(other, buffer, BYTES));
        WRITE_IN(one);
        value(RECORD_VALUE_WRITE, one, flag, 1);
        host_waits(WAIT_CONTEXT, script.context, 0);
    }
    EXPECT("");
}

TEST(finished_wait_for_another_process_excuses_only_what_that_process_could_see) {
    for (int shown = 0; shown <= 1; shown++) {
        for (uint32_t flags = 0; flags <= WAIT_IN_PRACTICE; flags += WAIT_IN_PRACTICE) {
            begin();
            uint64_t unrelated = new_stream(STREAM_NON_BLOCKING);
            script_handle(RECORD_EVENT, 0xe0, EVENT_FOREIGN);
            WRITE_IN(one);
            if (shown)
                RECORD(0xe0, one);
            script_handle(RECORD_FOREIGN_WAIT, unrelated, 0);
            host_waits(WAIT_STREAM, unrelated, flags);
            WRITE_IN(other);
            EXPECT(shown ? "warning stream-race" : RACE);
        }
    }
}

TEST(strict_threads_names_the_call_that_the_other_thread_learnt_by) {
    for (uint32_t flags = 0; flags <= WAIT_QUERY; flags += WAIT_QUERY) {
        begin_with((struct check_options){.strict_threads = true}, 0);
        WRITE_IN(one);
        script.thread = 2;
        AT(host_waits(WAIT_STREAM, one, flags));
        unsigned line = script.line;
        script.thread = 1;
        WRITE_IN(other);
        EXPECT("warning stream-race");
        const struct citation *witness = &analysis.findings.table->citations.items[2];
        assert_int_equal(witness->source.thread, 2);
        assert_int_equal(stack_top(witness->stack)->place.line, line);
        assert_non_null(strstr(witness->role, flags ? "found complete" : "waited for"));
    }
}

// Both reads come from one line, each behind one open wait, and the second wait takes the slot that the first has left.
TEST(new_wait_does_not_excuse_work_that_followed_only_a_finished_one) {
    for (int write_first = 0; write_first <= 1; write_first++) {
        begin();
        uint64_t third = new_stream(STREAM_NON_BLOCKING), passed = new_event(), flag = 0;
        if (write_first)
            WRITE_IN(one);
        for (int turn = 0; turn < 2; turn++) {
            flag = new_memory(MEMORY_DEVICE, 4);
            value(RECORD_VALUE_WAIT, other, flag, 1);
            RECORD(passed, other);
            AT(reads(other, buffer, BYTES));
            if (turn == 0) {
                value(RECORD_VALUE_WRITE, third, flag, 1);
                host_waits(WAIT_EVENT, passed, 0);
            }
        }
        if (!write_first)
            WRITE_IN(one);
        value(RECORD_VALUE_WRITE, one, flag, 1);
        EXPECT(RACE);
    }
}

TEST(wait_that_a_known_value_ends_does_not_vouch_for_other_writers_of_its_flag) {
    for (int wait_first = 0; wait_first <= 1; wait_first++) {
        begin();
        uint64_t third = new_stream(STREAM_NON_BLOCKING), flag = new_memory(MEMORY_DEVICE, 4);
        if (wait_first)
            value(RECORD_VALUE_WAIT, other, flag, 1);
        WRITE_IN(one);
        AT(writes(one, flag, 4));
        if (!wait_first)
            value(RECORD_VALUE_WAIT, other, flag, 1);
        value(RECORD_VALUE_WRITE, third, flag, 1);
        SYNCHRONISE(other);
        AT(reads(other, buffer, BYTES));
        EXPECT(RACE);
    }
}

TEST(a_plain_copy_of_memory_without_a_context_is_a_barrier_only_if_it_may_leave_the_device) {
    for (uint32_t device = 0; device < 2; device++) {
        begin();
        define_context(0x9000, device, CONTEXT_ORDINARY);
        uint64_t target = new_memory(MEMORY_DEVICE, BYTES);
        struct operand_item ends[] = {operand(ACCESS_READ, MEMORY_DEVICE, buffer, BYTES),
                                      operand(ACCESS_WRITE, MEMORY_DEVICE, target, BYTES)};
        ends[0].context = ends[1].context = 0;
        AT(transfer(STREAM_HANDLE_LEGACY, 0, ends, 2));
        script.context = 0x9000;
        AT(reads(STREAM_HANDLE_LEGACY, target, BYTES));
        EXPECT(device ? "" : "error stream-race");
    }
}

TEST(each_context_has_its_own_variables_but_a_green_one) {
    for (int green = 0; green < 2; green++) {
        begin();
        define_context(0x8000, 0, CONTEXT_PRIMARY);
        define_context(0x9000, 0, green ? CONTEXT_GREEN : CONTEXT_ORDINARY);
        uint32_t add = new_kernel("add", ".version 8.0\n.target sm_90\n.address_size 64\n.global .u32 counter;\n"
                                         ".visible .entry add(.param .u64 p) { st.global.u32 [counter], 1; ret; }\n");
        for (script.context = 0x8000; script.context <= 0x9000; script.context += 0x1000)
            AT(launch(new_stream(STREAM_NON_BLOCKING), add, 0, 0));
        EXPECT(green ? "error stream-race" : "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(legacy_stream_orders_blocking_streams_only),
        cmocka_unit_test(per_thread_streams_are_blocking_but_apart),
        cmocka_unit_test(idle_blocking_stream_does_not_cover_the_legacy_one),
        cmocka_unit_test(wait_covers_only_what_came_before_it_began),
        cmocka_unit_test(failed_wait_teaches_nothing),
        cmocka_unit_test(order_that_holds_only_in_practice_is_a_note),
        cmocka_unit_test(recycled_stream_handle_is_a_new_stream),
        cmocka_unit_test(late_report_of_a_destroy_spares_the_handles_new_owner),
        cmocka_unit_test(unknown_stream_is_adopted_as_blocking_and_counted),
        cmocka_unit_test(what_a_plain_copy_teaches_depends_on_its_memory),
        cmocka_unit_test(plain_pageable_upload_waits_for_earlier_work),
        cmocka_unit_test(reusing_a_pageable_source_is_never_an_error),
        cmocka_unit_test(members_of_a_batch_are_unordered),
        cmocka_unit_test(devices_are_unrelated_until_a_plain_copy_joins_them),
        cmocka_unit_test(primary_context_includes_its_green_ones),
        cmocka_unit_test(context_wide_event_gates_every_stream),
        cmocka_unit_test(host_learns_when_a_host_function_starts),
        cmocka_unit_test(value_wait_follows_a_satisfying_write_in_either_order),
        cmocka_unit_test(flag_that_is_set_and_cleared_each_turn_orders_each_turn),
        cmocka_unit_test(dependent_launch_overlaps_only_a_kernel),
        cmocka_unit_test(hundreds_of_pending_value_waits_make_no_false_error),
        cmocka_unit_test(wait_for_another_process_makes_a_race_a_warning),
        cmocka_unit_test(strict_threads_warns_of_order_through_another_threads_poll),
        cmocka_unit_test(strict_threads_lets_a_new_thread_know_what_the_first_did),
        cmocka_unit_test(query_covers_only_what_came_before_it_began),
        cmocka_unit_test(blocking_copy_covers_itself_and_what_came_before_it_began),
        cmocka_unit_test(wait_for_a_counter_follows_the_first_write_that_satisfies_it),
        cmocka_unit_test(finished_write_to_host_memory_may_have_been_undone_by_the_cpu),
        cmocka_unit_test(finished_wait_for_another_process_excuses_only_what_that_process_could_see),
        cmocka_unit_test(strict_threads_names_the_call_that_the_other_thread_learnt_by),
        cmocka_unit_test(new_wait_does_not_excuse_work_that_followed_only_a_finished_one),
        cmocka_unit_test(wait_that_a_known_value_ends_does_not_vouch_for_other_writers_of_its_flag),
        cmocka_unit_test(a_plain_copy_of_memory_without_a_context_is_a_barrier_only_if_it_may_leave_the_device),
        cmocka_unit_test(each_context_has_its_own_variables_but_a_green_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
