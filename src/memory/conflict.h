// Two operations that meet on the same bytes, or a use and a bound of its allocation's life, with nothing that surely
// orders them. Whether that is a finding, and how grave, is for the checks to say.
#pragma once

#include "memory/access.h"

enum conflict_kind {
    CONFLICT_RACE,
    CONFLICT_AFTER_FREE,
    CONFLICT_BEFORE_ALLOC,
    CONFLICT_STALE,
    CONFLICT_OVERWRITTEN, // a graph wrote to a block that it no longer owns, and the later operation reads it
};

struct conflict {
    enum conflict_kind kind;
    struct operation_access earlier, later; // in the order submitted
    struct allocation *allocation;          // that of one of the two accesses, or that is freed
    uint64_t shared;                        // the position of a byte that both touch
    enum certainty certainty;
    enum grade known;          // how far the host knew the earlier one to be over
    bool starts_early;         // a programmatic dependent launch is all that lies between them
    bool behind_host_function; // the GPU's side may be held back by a host function until the CPU is done
    bool behind_exchange;      // processes were telling each other things through memory or NCCL meanwhile
};

typedef ARRAY(struct conflict) conflict_list;

// Fills in `shared` and `certainty`. Returns false if the two accesses share nothing.
bool conflict_find_shared_bytes(struct conflict *conflict);
static inline bool conflict_awaits_message(const struct conflict *conflict) {
    return conflict->kind == CONFLICT_RACE &&
           (conflict->earlier.operation->awaits_message || conflict->later.operation->awaits_message);
}
// Leaves a receive only the bytes that its message filled. Returns false if the two then share nothing.
bool conflict_narrow_to_message(struct conflict *conflict);
// How strong a case it makes, from 1.
unsigned conflict_strength(const struct conflict *conflict);
// Of two conflicts of one operation, whether the first is the stronger or, failing that, the likelier or later.
bool conflict_outranks(const struct conflict *conflict, const struct conflict *rival);
// Whether the two earlier accesses are on one lane and one allocation, so that waiting for the later orders both.
bool conflicts_share_lane(const struct conflict *a, const struct conflict *b);

void conflict_keep(const struct conflict *conflict);
void conflict_release(const struct conflict *conflict);
