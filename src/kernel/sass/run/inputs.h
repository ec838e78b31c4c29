// Which of a launch's arguments its footprint depends on. Code loads many that lead to no address on the paths that are
// taken, such as padding and seeds, so each value carries its inputs, and they count only once it decides something.
#pragma once

#include "kernel/sass/program.h"

enum { ARGUMENT_WORDS = 4096, CANDIDATES = 63 };

// A bit for each of the candidates that a value may depend on.
typedef uint64_t input_set;
// And one for a thread's index in its block, which a narrowed box no longer shows.
static const input_set THREAD_INPUT = 1ULL << CANDIDATES;

// Of 8 bytes of the arguments.
struct word_use {
    uint8_t bytes; // a bit for each
    bool pinned;   // if it is a pointer, more depends on it than where its accesses lie
};

// A float of which only one comparison's outcome matters, as a learning rate's with 1.
struct real_test {
    uint32_t offset, detail, other;
};

struct sass_inputs {
    ARRAY(struct word_use) words;
    ARRAY(struct real_test) tests;
};

struct input_tracker {
    struct sass_inputs used;
    struct candidate {
        uint16_t word;
        uint8_t bytes;
    } candidates[CANDIDATES];
    input_set waiting; // the candidates that have not been used yet
};

// For bytes within one word. It is empty if they are in use already.
input_set inputs_candidate(struct input_tracker *tracker, uint32_t offset, uint32_t size);
void inputs_use_waiting(struct input_tracker *tracker, input_set set);
void inputs_pin(struct input_tracker *tracker, size_t word);
void inputs_test(struct input_tracker *tracker, struct real_test test);

static inline void inputs_use(struct input_tracker *tracker, input_set set) {
    if (set & tracker->waiting)
        inputs_use_waiting(tracker, set);
}

bool sass_inputs_equal(const struct sass_inputs *a, const struct sass_inputs *b);
void sass_inputs_free(struct sass_inputs *inputs);
