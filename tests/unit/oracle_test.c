// The analysis against plain reachability, on random programs with each way of ordering work.
#include "support/oracle_check.h"

enum { PROGRAMS = 3000 };

static void check_programs(unsigned traits, enum view view) {
    size_t programs = programs_to_check(PROGRAMS), racy = 0;
    found.errors = found.warnings = 0;
    for (found.seed = 1; found.seed <= programs; found.seed++) {
        check_program(traits | (found.seed % 2 ? TRAIT_HABITS : 0), view);
        racy += found.count > 0;
    }
    // Both kinds of program must be common, or the agreement would mean little.
    assert_in_range(racy, programs / 5, programs * 4 / 5);
}

TEST(streams_threads_values_and_graphs_agree_with_reachability) {
    check_programs(0, VIEW_SHARED);
}

TEST(so_do_events_that_are_used_before_their_record) {
    check_programs(TRAIT_FRESH_EVENTS, VIEW_SHARED);
}

TEST(so_do_waits_for_values_that_come_before_their_writes) {
    check_programs(TRAIT_WAITS_FIRST, VIEW_SHARED);
}

TEST(so_do_counters_and_calls_that_overlap) {
    check_programs(TRAIT_COUNTERS | TRAIT_OVERLAPPED_CALLS, VIEW_SHARED);
}

TEST(so_does_all_of_it_at_once) {
    check_programs(TRAIT_WAITS_FIRST | TRAIT_COUNTERS | TRAIT_OVERLAPPED_CALLS, VIEW_SHARED);
}

TEST(strict_threads_adds_a_warning_for_each_order_that_only_another_thread_knows) {
    check_programs(TRAIT_OVERLAPPED_CALLS, VIEW_APART);
    assert_true(found.warnings > found.errors / 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_threads_values_and_graphs_agree_with_reachability),
        cmocka_unit_test(so_do_events_that_are_used_before_their_record),
        cmocka_unit_test(so_do_waits_for_values_that_come_before_their_writes),
        cmocka_unit_test(so_do_counters_and_calls_that_overlap),
        cmocka_unit_test(so_does_all_of_it_at_once),
        cmocka_unit_test(strict_threads_adds_a_warning_for_each_order_that_only_another_thread_knows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
