// The values that streams have written to words of memory, so that a wait for one can be given the first write that
// may end it. A zeroed set is empty.
#pragma once

#include "memory/access.h"

// Invariant: `writes` counts those of all the flags, each of which has at least one and is in its backing's map.
struct flags {
    struct flag *by_age; // the least lately written first
    size_t writes;
};

// A stream's wait for a value.
struct value_wait {
    const struct access *word;
    uint64_t value;
    enum value_test test;
    const struct clock *clock; // all that it surely follows
    bool follows_more;         // it is behind another wait on memory, which may order it after anything
    uint64_t unseen_writes;    // up to this tick, kernels may have written the word unseen
};

bool value_satisfies(uint64_t written, uint64_t wanted, enum value_test test, uint64_t size);

// The operation has its clock.
void flags_note_value(struct flags *flags, const struct order *order, const struct operation *write,
                      const struct access *word, uint64_t value);
// Any other write leaves a value that is not known.
void flags_forget(struct flags *flags, struct backing *backing, struct byte_range positions);
// All that the wait is sure to follow because of an earlier write, or NULL if none surely ends it.
const struct clock *flags_release_of(const struct order *order, const struct value_wait *wait);
bool flags_are_consistent(const struct flags *flags);
