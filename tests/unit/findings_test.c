// How conflicts become findings: merging, guesses, early events, lifetimes and the host's accesses.
#include "memory/history.h"
#include "support/verdict.h"

#define WRITE_IN(stream) AT(writes(stream, buffer, BYTES))
#define READ_IN(stream) AT(reads(stream, buffer, BYTES))

static const struct finding *first(void) {
    return analysis.findings.table;
}

TEST(repeats_are_one_finding_with_a_count) {
    begin();
    for (int i = 0; i < 1000; i++) {
        WRITE_IN(one);
        WRITE_IN(other);
        host_waits(WAIT_CONTEXT, script.context, 0);
    }
    EXPECT("error stream-race");
    assert_int_equal(first()->count, 1000);
}

TEST(one_missing_wait_is_one_finding) {
    begin();
    AT(writes(one, buffer, BYTES / 2));
    AT(writes(one, buffer + BYTES / 2, BYTES / 2));
    READ_IN(other);
    READ_IN(other);
    EXPECT("error stream-race");
}

TEST(two_buffers_are_two_findings) {
    begin();
    uint64_t second = new_memory(MEMORY_DEVICE, BYTES);
    WRITE_IN(one);
    AT(writes(one, second, BYTES));
    READ_IN(other);
    AT(reads(other, second, BYTES));
    EXPECT("error stream-race, error stream-race");
}

TEST(one_bug_on_many_ranks_is_one_finding) {
    begin();
    for (int rank = 0; rank < 3; rank++) {
        script_start_process((uint32_t)rank + 2, rank, 4);
        WRITE_IN(new_stream(STREAM_NON_BLOCKING));
        WRITE_IN(new_stream(STREAM_NON_BLOCKING));
    }
    EXPECT("error stream-race");
    assert_int_equal(first()->count, 3);
    analysis_check_ranks(&analysis);
    assert_string_equal(analysis.problems.items[0], "an MPI job of 4 ranks has no trace of rank 3");
}

TEST(pointer_arguments_are_guesses_and_const_ones_reads) {
    static const struct {
        const char *name, *verdict;
    } cases[] = {{"_Z4workPf", "warning stream-race"},
                 {"_Z4workPKf", ""},
                 {"_Z4workIKfEvPT_", ""},
                 {"_Z4workPPKf", "warning stream-race"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin();
        READ_IN(one);
        AT(launch(other, new_kernel(cases[i].name, ""), buffer, 0));
        EXPECT(cases[i].verdict);
        assert_int_equal(analysis.coverage.unknown_unordered, 1);
    }
}

TEST(pointer_to_a_buffers_start_reaches_all_of_it_unless_it_is_a_pool) {
    for (int pooled = 0; pooled <= 1; pooled++) {
        begin();
        uint32_t kernel = new_kernel("work", "");
        AT(launch(one, kernel, buffer, 0));
        AT(writes(other, buffer + BYTES / 2, BYTES / 2));
        if (pooled)
            AT(launch(other, kernel, buffer + BYTES / 2, 0));
        EXPECT(pooled ? "" : "warning stream-race");
    }
}

TEST(race_after_an_empty_wait_is_reported_once_under_its_cause) {
    for (int read_first = 0; read_first <= 1; read_first++) {
        begin();
        uint64_t event = new_event();
        WAIT(other, event);
        if (read_first)
            READ_IN(other);
        WRITE_IN(one);
        RECORD(event, one);
        if (!read_first)
            READ_IN(other);
        EXPECT("error unrecorded-event");
    }
}

TEST(race_after_an_empty_wait_is_held_until_the_event_is_destroyed) {
    begin();
    uint64_t event = new_event();
    WAIT(other, event);
    WRITE_IN(one);
    READ_IN(other);
    assert_null(first());
    script_handle(RECORD_EVENT_END, event, 0);
    assert_non_null(first());
    EXPECT("error stream-race");
}

TEST(first_turn_wait_is_not_blamed_for_another_missing_edge) {
    begin();
    uint64_t consumed = new_event();
    WAIT(one, consumed);
    WRITE_IN(one);
    READ_IN(other);
    RECORD(consumed, other);
    EXPECT("error stream-race");
}

TEST(first_turn_synchronise_is_not_blamed_either) {
    begin();
    uint64_t uploaded = new_event();
    AT(host_waits(WAIT_EVENT, uploaded, 0));
    WRITE_IN(one);
    RECORD(uploaded, one);
    READ_IN(other);
    EXPECT("error stream-race");
}

TEST(query_of_a_spare_event_holds_a_race_only_while_its_work_is_pending) {
    begin();
    AT(host_waits(WAIT_EVENT, new_event(), WAIT_QUERY));
    WRITE_IN(one);
    READ_IN(other);
    host_waits(WAIT_CONTEXT, script.context, 0);
    new_event();
    assert_non_null(first());
}

TEST(race_is_found_among_many_ordered_accesses) {
    begin();
    for (uint64_t i = 0; i < BYTES; i++)
        AT(writes(i == BYTES - 1 ? other : one, buffer + i, 1));
    READ_IN(one);
    EXPECT("error stream-race");
}

TEST(free_must_follow_its_allocation) {
    begin();
    buffer = AT(new_memory_in(one, BYTES));
    AT(free_in(other, buffer));
    EXPECT("error use-before-alloc");
}

TEST(early_query_warns_only_if_another_thread_records) {
    for (uint32_t recorder = 1; recorder <= 2; recorder++) {
        begin();
        uint64_t event = new_event();
        AT(host_waits(WAIT_EVENT, event, WAIT_QUERY));
        script.thread = recorder;
        RECORD(event, one);
        EXPECT(recorder == 2 ? "warning unrecorded-event" : "");
    }
}

TEST(stream_ordered_memory_lives_between_its_two_calls) {
    begin();
    buffer = AT(new_memory_in(one, BYTES));
    WRITE_IN(other);
    EXPECT("error use-before-alloc");
    begin();
    buffer = AT(new_memory_in(one, BYTES));
    SYNCHRONISE(one);
    READ_IN(other);
    AT(free_in(one, buffer));
    EXPECT("error use-after-free");
    begin();
    buffer = AT(new_memory_in(one, BYTES));
    AT(free_in(one, buffer));
    READ_IN(one);
    EXPECT("error use-after-free");
}

TEST(reused_address_is_a_new_object) {
    begin();
    buffer = new_memory_in(one, BYTES);
    WRITE_IN(one);
    free_in(one, buffer);
    script.next_address = buffer;
    new_memory_in(other, BYTES);
    WRITE_IN(other);
    EXPECT("");
}

TEST(free_that_waits_in_practice_is_silent) {
    for (int waits = 0; waits <= 1; waits++) {
        begin();
        WRITE_IN(one);
        if (waits)
            host_waits(WAIT_CONTEXT, script.context, WAIT_IN_PRACTICE);
        AT(free_memory(buffer));
        EXPECT(waits ? "" : "error use-after-free");
    }
}

TEST(host_may_read_an_uploads_source_but_not_write_it) {
    for (enum access_mode mode = ACCESS_READ; mode <= ACCESS_WRITE; mode++) {
        begin();
        buffer = new_memory(MEMORY_PINNED, BYTES);
        AT(reads(one, buffer, BYTES / 2));
        AT(host_touches(ACCESS_WRITE, buffer + BYTES / 2, 1, 0));
        AT(host_touches(mode, buffer, 1, 0));
        EXPECT(mode == ACCESS_WRITE ? "error host-race" : "");
    }
}

TEST(pending_request_owns_its_buffer_until_it_ends) {
    for (int ended = 0; ended <= 1; ended++) {
        begin();
        AT(host_touches(ACCESS_WRITE, buffer, BYTES, 9));
        if (ended)
            script_handle(RECORD_HOST_ACCESS_END, 9, 0);
        READ_IN(one);
        EXPECT(ended ? "" : "error host-race");
    }
}

TEST(work_behind_a_host_function_may_be_waiting_for_the_cpu) {
    for (uint32_t toucher = 1; toucher <= 2; toucher++) {
        begin();
        buffer = new_memory(MEMORY_PINNED, BYTES);
        pair(RECORD_HOST_FUNCTION, one, 7);
        READ_IN(one);
        script.thread = 2;
        script_handle(RECORD_HOST_FUNCTION_START, 7, 0);
        script.thread = toucher;
        AT(host_touches(ACCESS_WRITE, buffer, 1, 0));
        EXPECT(toucher == 2 ? "" : "warning host-race");
    }
}

TEST(only_the_outermost_codelet_must_wait) {
    for (int waits = 0; waits <= 1; waits++) {
        begin();
        for (int depth = 0; depth < 2; depth++)
            script_send(RECORD_CODELET_ENTER, &(struct codelet_record){.call = script_call(0)}, "step\0", 6);
        WRITE_IN(one);
        script_send(RECORD_CODELET_LEAVE, &(struct codelet_record){.call = script_call(0)}, NULL, 0);
        if (waits)
            SYNCHRONISE(one);
        script_send(RECORD_CODELET_LEAVE, &(struct codelet_record){.call = script_call(0)}, NULL, 0);
        READ_IN(other);
        EXPECT(waits ? "" : "error codelet-unsynchronized");
    }
}

TEST(closed_librarys_own_set_up_is_its_own_business) {
    static const char *const modules[] = {"libcufft.so.12", "libtorch_cuda.so", "app"};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        begin();
        script.module = modules[i];
        buffer = AT(new_memory(MEMORY_DEVICE, BYTES));
        AT(transfer(STREAM_HANDLE_LEGACY, TRANSFER_FILL,
                    (struct operand_item[]){operand(ACCESS_WRITE, MEMORY_DEVICE, buffer, BYTES)}, 1));
        READ_IN(one);
        EXPECT(i == 0 ? "" : "error stream-race");
    }
}

TEST(guess_about_a_closed_library_counts_only_on_its_users_streams) {
    for (int own_stream = 0; own_stream <= 1; own_stream++) {
        begin();
        script.module = "libcudnn.so.9";
        uint32_t kernel = new_kernel("work", "");
        uint64_t second = own_stream ? AT(new_stream(STREAM_NON_BLOCKING)) : other;
        AT(launch(one, kernel, buffer, 0));
        AT(launch(second, kernel, buffer, 0));
        EXPECT(own_stream ? "" : "warning stream-race");
    }
}

TEST(number_that_equals_a_textures_handle_is_no_use_of_it) {
    static const struct {
        const char *name, *verdict;
    } cases[] = {{"_Z4workm", ""}, {"_Z4worky", "warning use-after-free"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        begin();
        script_send(RECORD_TEXTURE, &(struct texture_record){.call = script_call(0), .handle = 1, .address = buffer},
                    NULL, 0);
        AT(launch(one, new_kernel(cases[i].name, ""), 1, 0));
        AT(script_handle(RECORD_TEXTURE_END, 1, 0));
        EXPECT(cases[i].verdict);
    }
}

TEST(too_many_pending_accesses_are_a_blind_spot) {
    begin();
    buffer = new_memory(MEMORY_DEVICE, 3ULL * HISTORY_ACCESSES_MAX);
    for (uint64_t i = 0; i < 3ULL * HISTORY_ACCESSES_MAX; i += 2)
        writes(one, buffer + i, 1);
    EXPECT("");
    assert_true(coverage_blind_total(&analysis.coverage) > 0);
}

TEST(access_in_a_host_function_excuses_no_later_one) {
    for (int again = 0; again <= 1; again++) {
        begin();
        buffer = new_memory(MEMORY_PINNED, BYTES);
        pair(RECORD_HOST_FUNCTION, one, 7);
        READ_IN(one);
        script.thread = 2;
        script_handle(RECORD_HOST_FUNCTION_START, 7, 0);
        AT(host_touches(ACCESS_WRITE, buffer, 1, 0));
        script.thread = 1;
        if (again)
            AT(host_touches(ACCESS_WRITE, buffer, 1, 0));
        EXPECT(again ? "warning host-race" : "");
    }
}

TEST(wait_that_puts_a_free_before_its_use_excuses_nothing) {
    begin();
    uint64_t flag = new_memory(MEMORY_DEVICE, 4);
    buffer = new_memory_in(one, BYTES);
    value(RECORD_VALUE_WAIT, one, flag, 1);
    WRITE_IN(one);
    SYNCHRONISE(other);
    AT(free_in(other, buffer));
    value(RECORD_VALUE_WRITE, other, flag, 1);
    EXPECT("error use-after-free");
}

TEST(all_textures_destroyed_in_use_are_one_warning) {
    begin();
    for (uint64_t handle = 1; handle <= 3; handle++) {
        script_send(RECORD_TEXTURE,
                    &(struct texture_record){.call = script_call(0), .handle = handle, .address = buffer}, NULL, 0);
        script.line = (unsigned)handle;
        launch(one, new_kernel("_Z4worky", ""), handle, 0);
        AT(script_handle(RECORD_TEXTURE_END, handle, 0));
    }
    EXPECT("warning use-after-free");
    assert_int_equal(HASH_COUNT(analysis.findings.repeats), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeats_are_one_finding_with_a_count),
        cmocka_unit_test(one_missing_wait_is_one_finding),
        cmocka_unit_test(two_buffers_are_two_findings),
        cmocka_unit_test(one_bug_on_many_ranks_is_one_finding),
        cmocka_unit_test(pointer_arguments_are_guesses_and_const_ones_reads),
        cmocka_unit_test(pointer_to_a_buffers_start_reaches_all_of_it_unless_it_is_a_pool),
        cmocka_unit_test(race_after_an_empty_wait_is_reported_once_under_its_cause),
        cmocka_unit_test(race_after_an_empty_wait_is_held_until_the_event_is_destroyed),
        cmocka_unit_test(first_turn_wait_is_not_blamed_for_another_missing_edge),
        cmocka_unit_test(first_turn_synchronise_is_not_blamed_either),
        cmocka_unit_test(query_of_a_spare_event_holds_a_race_only_while_its_work_is_pending),
        cmocka_unit_test(race_is_found_among_many_ordered_accesses),
        cmocka_unit_test(free_must_follow_its_allocation),
        cmocka_unit_test(early_query_warns_only_if_another_thread_records),
        cmocka_unit_test(stream_ordered_memory_lives_between_its_two_calls),
        cmocka_unit_test(reused_address_is_a_new_object),
        cmocka_unit_test(free_that_waits_in_practice_is_silent),
        cmocka_unit_test(host_may_read_an_uploads_source_but_not_write_it),
        cmocka_unit_test(pending_request_owns_its_buffer_until_it_ends),
        cmocka_unit_test(work_behind_a_host_function_may_be_waiting_for_the_cpu),
        cmocka_unit_test(only_the_outermost_codelet_must_wait),
        cmocka_unit_test(closed_librarys_own_set_up_is_its_own_business),
        cmocka_unit_test(guess_about_a_closed_library_counts_only_on_its_users_streams),
        cmocka_unit_test(number_that_equals_a_textures_handle_is_no_use_of_it),
        cmocka_unit_test(too_many_pending_accesses_are_a_blind_spot),
        cmocka_unit_test(access_in_a_host_function_excuses_no_later_one),
        cmocka_unit_test(wait_that_puts_a_free_before_its_use_excuses_nothing),
        cmocka_unit_test(all_textures_destroyed_in_use_are_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
