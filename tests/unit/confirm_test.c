// What --confirm makes of two runs.
#include "support/verdict.h"

enum second_run { RACES, IS_CLEAN, HAPPENS_TO_WAIT, FAILS };

// The kernel writes BYTES from its argument, which only the second run's measurement shows.
static void run(bool measured, uint64_t offset, bool waits) {
    uint64_t first = new_stream(STREAM_NON_BLOCKING), second = new_stream(STREAM_NON_BLOCKING);
    uint64_t memory = new_memory(MEMORY_DEVICE, 2 * BYTES), known = new_memory(MEMORY_DEVICE, BYTES);
    AT(launch(first, new_kernel("fill", ""), memory, measured ? LAUNCH_ACCESSES_FOLLOW : 0));
    uint64_t began = script.time;
    if (waits)
        SYNCHRONISE(first);
    AT(reads(second, memory + offset, BYTES));
    AT(writes(first, known, BYTES));
    AT(writes(second, known, BYTES));
    struct operand_item written = operand(ACCESS_WRITE, MEMORY_DEVICE, memory, BYTES);
    if (measured)
        script_send(RECORD_ACCESSES,
                    &(struct accesses_record){.call = script_call(0), .launch_began = began, .count = 1}, &written,
                    sizeof written);
}

static const char *confirm(enum second_run second) {
    uint64_t offset = second == RACES || second == HAPPENS_TO_WAIT ? 0 : BYTES;
    begin_with((struct check_options){0}, RUN_CONFIRMS);
    run(false, offset, false);
    string_list kernels = confirmation_kernels(&analysis.run.confirmation);
    assert_int_equal(kernels.count, 1);
    assert_string_equal(kernels.items[0], "fill");
    ARRAY_FREE(kernels);
    script_send(RECORD_RERUN, &(struct text_record){0}, NULL, 0);
    script_start_process(2, -1, 0);
    run(true, offset, second == HAPPENS_TO_WAIT);
    if (second == FAILS)
        script_send(RECORD_PROBLEM, &(struct text_record){0}, "it crashed", sizeof "it crashed");
    return verdict();
}

static const struct finding *the_guess(void) {
    HASH_EACH (finding, analysis.findings.table)
        if (finding->severity == SEVERITY_WARNING)
            return finding;
    return NULL;
}

TEST(true_guess_becomes_an_error_and_nothing_is_counted_twice) {
    assert_string_equal(confirm(RACES), "error stream-race, error stream-race");
    HASH_EACH (finding, analysis.findings.table)
        assert_int_equal(finding->count, 1);
    assert_int_equal(analysis.coverage.kernels, 1);
}

TEST(false_guess_disappears) {
    assert_string_equal(confirm(IS_CLEAN), "error stream-race");
    assert_non_null(strstr(analysis.remarks.items[0], "of 1 guess, 0 proved true and 1 false"));
}

TEST(guess_stands_if_the_second_run_happens_to_order_the_two) {
    confirm(HAPPENS_TO_WAIT);
    assert_non_null(strstr(the_guess()->why, "the two did not meet"));
}

TEST(guess_stands_if_the_second_run_fails_and_the_first_is_still_complete) {
    confirm(FAILS);
    assert_non_null(strstr(the_guess()->why, "it crashed"));
    assert_int_equal(analysis.problems.count, 0);
}

static size_t kernels_in_question(void) {
    string_list kernels = confirmation_kernels(&analysis.run.confirmation);
    size_t count = kernels.count;
    ARRAY_FREE(kernels);
    return count;
}

// Whether each thread writes its word depends on what it holds.
static const char FILL_WHERE_ZERO_PTX[] =
    ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry fill(.param .u64 out) {\n"
    ".reg .b32 %r<3>; .reg .b64 %rd<4>; .reg .pred %p;\n"
    "ld.param.u64 %rd1, [out]; mov.u32 %r1, %tid.x; mul.wide.u32 %rd2, %r1, 4; add.s64 %rd3, %rd1, %rd2;\n"
    "ld.global.u32 %r2, [%rd3]; setp.eq.u32 %p, %r2, 0; @%p st.global.u32 [%rd3], %r1; ret;\n}\n";

TEST(bounds_that_meet_nothing_need_no_second_run) {
    begin_with((struct check_options){0}, RUN_CONFIRMS);
    AT(launch(one, new_kernel("fill", FILL_WHERE_ZERO_PTX), buffer, 0));
    AT(writes(other, new_memory(MEMORY_DEVICE, BYTES), BYTES));
    assert_int_equal(analysis.run.confirmation.first.coverage.unknown_unordered, 1);
    assert_int_equal(kernels_in_question(), 0);
    AT(reads(other, buffer, BYTES));
    assert_int_equal(kernels_in_question(), 1);
}

TEST(a_kernel_with_no_bounds_needs_one_beside_any_work) {
    begin_with((struct check_options){0}, RUN_CONFIRMS);
    AT(launch(one, new_kernel("fill", ""), buffer, 0));
    const struct blind_spot *spot = analysis.run.confirmation.first.coverage.blind_spots;
    assert_true(kernels_in_question() == 0 && spot->count == 1 && blind_spot_weight(spot) == 0);
    AT(writes(other, new_memory(MEMORY_DEVICE, BYTES), BYTES));
    assert_true(kernels_in_question() == 1 && blind_spot_weight(spot) == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(true_guess_becomes_an_error_and_nothing_is_counted_twice),
        cmocka_unit_test(false_guess_disappears),
        cmocka_unit_test(bounds_that_meet_nothing_need_no_second_run),
        cmocka_unit_test(a_kernel_with_no_bounds_needs_one_beside_any_work),
        cmocka_unit_test(guess_stands_if_the_second_run_happens_to_order_the_two),
        cmocka_unit_test(guess_stands_if_the_second_run_fails_and_the_first_is_still_complete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
