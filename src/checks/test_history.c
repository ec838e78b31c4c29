#include "checks/test_history.h"

#include <string.h>

#include "trace/schema.h"

void test_history_take(struct test_history *history, const struct test_record *record) {
    const char *name = record_string(&record->head);
    const char *last = history->names.count ? history->names.items[history->names.count - 1] : "";
    if (*name && strcmp(name, last) != 0) {
        ARRAY_PUSH(history->names, alloc_string(name));
        last = history->names.items[history->names.count - 1];
    }
    ARRAY_PUSH(history->periods, (struct test_period){record->time, *name ? last : NULL,
                                                      record->phase <= TEST_OF_PARENT ? record->phase : TEST_BODY});
}

// A dot may stand where the stack has an underscore, and a typed test's number may follow its suite.
static bool holds_test(const char *name, const char *test) {
    for (size_t length; *test && name; test += length + (test[length] != '\0')) {
        length = strcspn(test, "._");
        name = memmem(name, strlen(name), test, length);
        name = name ? name + length : NULL;
    }
    return name;
}

// ctest's name for a GoogleTest program says less than the stack, unless it was made from the test's own.
struct test_period test_history_at(const struct test_history *history, uint64_t time, const struct stack *stack) {
    size_t low = 0;
    for (size_t high = history->periods.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (history->periods.items[middle].start <= time)
            low = middle + 1;
        else
            high = middle;
    }
    struct test_period period = low ? history->periods.items[low - 1] : (struct test_period){0};
    if (stack && stack->test && !(period.name && holds_test(period.name, stack->test)))
        return (struct test_period){.name = stack->test};
    return period;
}

void test_history_free(struct test_history *history) {
    ARRAY_EACH (name, history->names)
        free(*name);
    ARRAY_FREE(history->names);
    ARRAY_FREE(history->periods);
}
