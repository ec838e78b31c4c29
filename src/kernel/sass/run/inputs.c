#include "kernel/sass/run/inputs.h"

static struct word_use *use_of(struct input_tracker *tracker, size_t word) {
    while (tracker->used.words.count <= word)
        ARRAY_PUSH(tracker->used.words, (struct word_use){0});
    return &tracker->used.words.items[word];
}

// A used candidate's bit is given out again. Older values may still have it, and then only seem to depend on more.
input_set inputs_candidate(struct input_tracker *tracker, uint32_t offset, uint32_t size) {
    struct candidate wanted = {(uint16_t)(offset / sizeof(uint64_t)),
                               (uint8_t)(((1U << size) - 1) << offset % sizeof(uint64_t))};
    if (wanted.word < tracker->used.words.count && !(wanted.bytes & ~tracker->used.words.items[wanted.word].bytes))
        return 0;
    for (input_set left = tracker->waiting; left; left &= left - 1) {
        const struct candidate *known = &tracker->candidates[__builtin_ctzll(left)];
        if (known->word == wanted.word && known->bytes == wanted.bytes)
            return left & -left;
    }
    if (~tracker->waiting == THREAD_INPUT) {
        use_of(tracker, wanted.word)->bytes |= wanted.bytes;
        return 0;
    }
    int index = __builtin_ctzll(~tracker->waiting);
    tracker->candidates[index] = wanted;
    tracker->waiting |= 1ULL << index;
    return 1ULL << index;
}

void inputs_use_waiting(struct input_tracker *tracker, input_set set) {
    for (input_set left = set & tracker->waiting; left; left &= left - 1) {
        const struct candidate *used = &tracker->candidates[__builtin_ctzll(left)];
        use_of(tracker, used->word)->bytes |= used->bytes;
    }
    tracker->waiting &= ~set;
}

void inputs_pin(struct input_tracker *tracker, size_t word) {
    *use_of(tracker, word) = (struct word_use){UINT8_MAX, true};
}

void inputs_test(struct input_tracker *tracker, struct real_test test) {
    for (size_t i = tracker->used.tests.count; i-- > 0;)
        if (memcmp(&tracker->used.tests.items[i], &test, sizeof test) == 0)
            return;
    ARRAY_PUSH(tracker->used.tests, test);
}

#define SAME_ITEMS(a, b) \
    ((a).count == (b).count && (!(a).count || !memcmp((a).items, (b).items, (a).count * sizeof *(a).items)))

bool sass_inputs_equal(const struct sass_inputs *a, const struct sass_inputs *b) {
    return SAME_ITEMS(a->words, b->words) && SAME_ITEMS(a->tests, b->tests);
}

void sass_inputs_free(struct sass_inputs *inputs) {
    ARRAY_FREE(inputs->words);
    ARRAY_FREE(inputs->tests);
}
