// Races that one fix would cure are shown as one, but accepting that one must hide none of the others.
#include "gate/gate.h"
#include "report/json.h"
#include "report/suppressing.h"
#include "support/verdict.h"

// Each has a race between lines 10 and 20, and with `more`, another on the same bytes that involves line 30.
enum shape { LATER_ON_THE_STREAM, EARLIER_ON_THE_STREAM, OVERWRITTEN_ON_ANOTHER, BY_THE_HOST, BEFORE_A_FREE, SHAPES };

#define ON_LINE(number, call) (script.line = (number), call)

static void run(enum shape shape, bool more) {
    begin();
    if (shape == BEFORE_A_FREE) {
        buffer = new_memory_in(other, BYTES);
        SYNCHRONISE(other);
    }
    if (more && (shape == EARLIER_ON_THE_STREAM || shape == BEFORE_A_FREE))
        ON_LINE(30, writes(one, buffer, BYTES));
    if (more && shape == OVERWRITTEN_ON_ANOTHER) {
        uint64_t third = new_stream(STREAM_NON_BLOCKING), event = new_event();
        ON_LINE(30, writes(third, buffer, 4));
        RECORD(event, third);
        WAIT(one, event);
    }
    ON_LINE(10, writes(one, buffer, BYTES));
    if (shape == BY_THE_HOST)
        ON_LINE(20, host_touches(ACCESS_READ, buffer, 1, 0));
    else if (shape == BEFORE_A_FREE)
        ON_LINE(20, free_in(other, buffer));
    else
        ON_LINE(20, reads(other, buffer, BYTES));
    if (more && shape == LATER_ON_THE_STREAM)
        ON_LINE(30, writes(other, buffer, BYTES));
    if (more && shape == BY_THE_HOST)
        ON_LINE(30, host_touches(ACCESS_READ, buffer + 1, 1, 0));
    script_end();
}

// How many findings are shown. Either text may be NULL.
static size_t judge(const char *baseline, const char *suppressions) {
    struct gate gate = {0};
    size_t shown = 0;
    assert_null(failure_policy_parse(&gate.policy, "error"));
    assert_null(baseline ? baseline_parse(&gate.baseline, baseline) : NULL);
    assert_null(suppressions ? suppressions_parse(&gate.suppressions, suppressions, "file") : NULL);
    gate_finish(&gate, &analysis.findings);
    HASH_EACH (finding, analysis.findings.table)
        shown += finding->standing == STANDING_NEW;
    assert_int_equal(gate_is_closed(&gate, &analysis), shown > 0);
    assert_int_equal(baseline_unseen(&gate.baseline), 0);
    ARRAY_EACH (suppression, gate.suppressions)
        assert_true(suppression->hits > 0);
    gate_free(&gate);
    return shown;
}

static char *written(bool as_suppressions) {
    char *text;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (as_suppressions)
        suppressing_write(memory, &analysis.findings);
    else
        json_report_write(memory, &analysis, &(struct gate){0});
    fclose(memory);
    return text;
}

// Accepts what a run with or without the second race gives, and says how much a run with it then shows.
static size_t shown_after_accepting(enum shape shape, bool more, bool by_suppression) {
    run(shape, more);
    assert_int_equal(judge(NULL, NULL), 1);
    char *accepted = written(by_suppression);
    run(shape, true);
    size_t shown = judge(by_suppression ? NULL : accepted, by_suppression ? accepted : NULL);
    free(accepted);
    return shown;
}

static bool cites_line(const struct finding *finding, unsigned line) {
    ARRAY_EACH (citation, finding->citations)
        if (stack_top(citation->stack)->place.line == line)
            return true;
    return false;
}

TEST(races_with_one_cure_are_one_finding_that_lists_the_other) {
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        run(shape, true);
        assert_int_equal(judge(NULL, NULL), 1);
        const struct finding *leader = analysis.findings.table;
        assert_false(cites_line(leader, 30));
        assert_int_equal(leader->repeats.count, 1);
        assert_true(cites_line(leader->repeats.items[0], 30));
    }
}

TEST(accepted_race_does_not_hide_a_new_one_on_the_same_bytes) {
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        for (int by_suppression = 0; by_suppression <= 1; by_suppression++) {
            assert_int_equal(shown_after_accepting(shape, false, by_suppression), 1);
            HASH_EACH (finding, analysis.findings.table)
                assert_int_equal(finding->standing == STANDING_NEW, cites_line(finding, 30));
        }
    }
}

TEST(baseline_and_generated_suppressions_accept_the_repeats_that_they_saw) {
    for (enum shape shape = 0; shape < SHAPES; shape++)
        for (int by_suppression = 0; by_suppression <= 1; by_suppression++)
            assert_int_equal(shown_after_accepting(shape, true, by_suppression), 0);
}

TEST(renewed_baseline_still_holds_the_repeats) {
    run(LATER_ON_THE_STREAM, true);
    judge(NULL, NULL);
    for (int renewal = 0; renewal < 2; renewal++) {
        char *baseline = written(false);
        run(LATER_ON_THE_STREAM, true);
        assert_int_equal(judge(baseline, NULL), 0);
        free(baseline);
    }
}

TEST(many_lines_that_take_turns_on_one_buffer_are_each_remembered_once) {
    enum { LINES = 100 };
    begin();
    for (unsigned i = 0; i < 50 * LINES; i++)
        ON_LINE(1000 + i % LINES, writes(one, buffer, BYTES));
    assert_true(analysis_is_consistent(&analysis));
    ON_LINE(20, reads(other, buffer, BYTES));
    EXPECT("error stream-race");
    assert_int_equal(HASH_COUNT(analysis.findings.repeats), LINES - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(races_with_one_cure_are_one_finding_that_lists_the_other),
        cmocka_unit_test(accepted_race_does_not_hide_a_new_one_on_the_same_bytes),
        cmocka_unit_test(baseline_and_generated_suppressions_accept_the_repeats_that_they_saw),
        cmocka_unit_test(renewed_baseline_still_holds_the_repeats),
        cmocka_unit_test(many_lines_that_take_turns_on_one_buffer_are_each_remembered_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
