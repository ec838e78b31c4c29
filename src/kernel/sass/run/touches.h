// What a launch's threads have touched so far, by base and manner.
#pragma once

#include "kernel/kernel.h"
#include "kernel/sass/program.h"
#include "kernel/sass/run/affine.h"
#include "kernel/sass/run/bases.h"
#include "kernel/sass/run/regions.h"

struct touch_kind {
    uint32_t site;
    base base;
    uint8_t extent; // enum kernel_extent
    bool before_dependency_wait;
};

// Its site stands for all of the same mode, unless it signals.
struct touch_group {
    struct touch_kind kind;
    enum access_mode mode;
    uint8_t scope;
    bool signals, polls; // the second is set when all is finished
    region_list regions; // none if it is open
};

struct touches {
    ARRAY(struct touch_group) groups;
    descriptor_uses descriptors;
    struct site_touches *sites;
    size_t site_count;
    ARRAY(const struct block *) data_loops; // the blocks at which a loop went on or ended on data
    unsigned hidden;                        // a bit for each enum hidden_cause
};

static inline bool site_signals(const struct site *site) {
    return site->strong || site->mode == ACCESS_ATOMIC;
}

void touches_open(struct touches *touches, size_t site_count);
// An open touch has no address or box. Returns its cost, in operations.
int64_t touches_add(struct touches *touches, const struct site *site, struct touch_kind kind,
                    const struct affine *address, const struct thread_box *box);
void touches_note_poll(struct touches *touches, uint32_t site);
void touches_note_data_loop(struct touches *touches, const struct block *block);
// Whether such a loop has a signalling read that was not found to poll.
bool touches_may_poll_unseen(const struct touches *touches, const struct program *program);
// Leaves each group with few regions, and all that it touched.
void touches_finish(struct touches *touches);
void touches_close(struct touches *touches);
