// Which test a process was running, and when. A zeroed history is empty.
#pragma once

#include "symbols/stack.h"

struct test_period {
    uint64_t start;
    const char *name; // NULL outside any test
    enum test_phase phase;
};

struct test_history {
    ARRAY(struct test_period) periods;
    ARRAY(char *) names;
};

void test_history_take(struct test_history *history, const struct test_record *record);
// The test of a call with that time and stack. The stack may be NULL.
struct test_period test_history_at(const struct test_history *history, uint64_t time, const struct stack *stack);
void test_history_free(struct test_history *history);
