// What --confirm makes of two runs.
#include "support/verdict.h"

enum second_run { RACES, IS_CLEAN, SKIPS_THE_KERNEL, FAILS };

// The kernel writes 256 bytes from its argument; only the second run knows so.
static void run(const char *ptx, uint64_t offset, bool launches) {
    uint64_t first = new_stream(STREAM_NON_BLOCKING), second = new_stream(STREAM_NON_BLOCKING);
    uint64_t memory = new_memory(MEMORY_DEVICE, 2 * BYTES), known = new_memory(MEMORY_DEVICE, BYTES);
    if (launches)
        AT(launch(first, new_kernel("fill", ptx), memory, 0));
    AT(reads(second, memory + offset, BYTES));
    AT(writes(first, known, BYTES));
    AT(writes(second, known, BYTES));
}

static const char *confirm(enum second_run second) {
    uint64_t offset = second == RACES ? 0 : BYTES;
    begin_with((struct check_options){0}, RUN_CONFIRMS);
    run("", offset, true);
    string_list kernels = confirmation_kernels(&analysis.confirmation);
    assert_int_equal(kernels.count, 1);
    assert_string_equal(kernels.items[0], "fill");
    ARRAY_FREE(kernels);
    script_send(RECORD_RERUN, &(struct text_record){0}, NULL, 0);
    script_start_process(2, -1, 0);
    run(FILL_PTX, offset, second != SKIPS_THE_KERNEL);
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

TEST(guess_stands_if_the_second_run_never_gets_there) {
    confirm(SKIPS_THE_KERNEL);
    assert_non_null(strstr(the_guess()->why, "launched its kernel less often"));
}

TEST(guess_stands_if_the_second_run_fails_and_the_first_is_still_complete) {
    confirm(FAILS);
    assert_non_null(strstr(the_guess()->why, "it crashed"));
    assert_int_equal(analysis.problems.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(true_guess_becomes_an_error_and_nothing_is_counted_twice),
        cmocka_unit_test(false_guess_disappears),
        cmocka_unit_test(guess_stands_if_the_second_run_never_gets_there),
        cmocka_unit_test(guess_stands_if_the_second_run_fails_and_the_first_is_still_complete),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
