// What was checked, and what was not.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/table.h"

// Why measuring a kernel left guesses.
enum shortfall {
    SHORTFALL_NONE,
    SHORTFALL_NEVER_CAME,
    SHORTFALL_NOT_PATCHED,
    SHORTFALL_NO_TABLE,
    SHORTFALL_TABLE_FULL,
    SHORTFALL_HIDDEN,
    SHORTFALL_SAW_NOTHING,
    SHORTFALL_VARIABLE,
    SHORTFALL_DEPENDENCY_WAIT,
    SHORTFALL_PADDED_READS,
    SHORTFALL_UNSEEN_MEMORY,
    SHORTFALL_SCATTERED,
    SHORTFALL_CODE_UNREAD,
};

enum blind_spot_kind {
    BLIND_SPOT_TOLD,                  // by a probe or a check, whose words are the detail
    BLIND_SPOT_KERNEL_NOT_UNDERSTOOD, // the detail is the reader's reason
    BLIND_SPOT_KERNEL_CODE_UNSEEN,
    BLIND_SPOT_KERNEL_NOT_MEASURED, // with a shortfall
    BLIND_SPOT_LIBRARY_CALL,        // the detail is its name
    BLIND_SPOT_ADOPTED_STREAM,
    BLIND_SPOT_FORGOTTEN_ACCESS,
    BLIND_SPOT_TOO_MANY_WAITS,
    BLIND_SPOT_FOREIGN_WAIT,
    BLIND_SPOT_UNTRACED_PEER,
    BLIND_SPOT_LATE_PAGEABLE_SOURCE,
    BLIND_SPOT_UNKNOWN_GRAPH,
    BLIND_SPOT_UNKNOWN_NODE_EDITED,
    BLIND_SPOT_UNMODELLED_NODE,
    BLIND_SPOT_UNSEEN_POOL, // the detail is its name
};

struct blind_spot_cause {
    enum blind_spot_kind kind;
    enum shortfall shortfall;
    const char *detail; // or NULL
};

struct blind_spot {
    uint64_t key;
    struct blind_spot_cause cause;
    uint64_t count;
    uint64_t exposed; // of a kernel's: the launches that ran beside other work, or were handed the host's memory
    UT_hash_handle hh;
};

// Summed over all processes.
struct coverage {
    uint64_t processes, streams;
    uint64_t kernels, copies, fills, graph_launches;
    uint64_t kernels_known;
    uint64_t unknown_unordered; // kernels with unknown ranges that other work was not ordered with; a lower bound
    struct blind_spot *blind_spots;
};

static inline bool blind_spot_is_kernels(const struct blind_spot *spot) {
    return spot->cause.kind >= BLIND_SPOT_KERNEL_NOT_UNDERSTOOD && spot->cause.kind <= BLIND_SPOT_KERNEL_NOT_MEASURED;
}

// The entry stays valid until coverage_free.
struct blind_spot *coverage_blind_spot(struct coverage *coverage, struct blind_spot_cause cause);
void coverage_tell_blind_spot(struct coverage *coverage, const char *what);
// How many of them could have hidden a finding.
uint64_t blind_spot_weight(const struct blind_spot *spot);
uint64_t coverage_blind_total(const struct coverage *coverage);
void coverage_add(struct coverage *total, const struct coverage *part);
void coverage_free(struct coverage *coverage);
