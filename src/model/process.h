// One process from within the model.
#pragma once

#include "memory/flags.h"
#include "memory/history.h"
#include "memory/space.h"
#include "model/concurrency.h"
#include "model/deferred.h"
#include "model/emulation.h"
#include "model/host.h"
#include "model/measured.h"
#include "model/members.h"
#include "model/open_waits.h"
#include "model/pointer_tables.h"
#include "model/polls.h"
#include "model/pools.h"
#include "model/recent_launches.h"
#include "model/sharing.h"

// What the processes of a host share: one time, one body of knowledge, and one history of all backings.
struct model {
    struct order *order;
    struct history *history;
    struct flags flags;
    struct emulation emulation;
    bool threads_apart;
    struct process *processes;
    struct members members;
    struct shared_things shared;
};

struct process {
    struct model *model;
    struct observer *observer;
    struct coverage *coverage;
    unsigned number;
    struct names *names;

    struct order_process *order;
    struct address_space *space;
    struct kernels kernels;
    struct recent_launches recent_launches;
    struct pointer_tables tables;
    struct pools pools;
    struct polls polls;
    struct open_waits waits;
    struct host host;
    struct sharing sharing;
    struct concurrency concurrency;
    struct deferred deferred;
    uint64_t now;                    // when its latest piece of work was queued
    ARRAY(uint32_t) counted_streams; // by lane: the latest that was seen to do work there
    size_t device_launchable_graphs;
    struct timestamp blind_launch; // the latest that may write anywhere

    // Of the operation in hand.
    ARRAY(uint64_t) stamped; // its record
    access_list accesses;
    access_list set_aside; // while others are worked out from machine code
    conflict_list conflicts;
    struct measurements measured; // of the next launch

    struct process *prev, *next;
};

// Where a piece of work runs: in a stream, or as a node of a graph that was launched into one.
struct placement {
    const struct order_step *step;
    struct graph_run *run;
    bool uncertain;  // the device decides whether it runs
    bool needs_code; // it must be emulated, even if nothing can race with it
};

void process_blind_spot(struct process *process, enum blind_spot_kind kind);
// Whether a closed library made the stream, at that stack, for its own use.
bool process_is_librarys_stream(struct process *process, uint32_t creation_stack);
void process_report_conflict(struct process *process, const struct conflict *conflict, const struct clock *clock);
// Tells the observer of process->conflicts, and empties that.
void process_report_conflicts(struct process *process, const struct clock *clock);

// Whether work at `clock` may run beside it, unless the host knew it to be over that surely.
static inline bool process_is_beside(const struct process *process, const struct timestamp *timestamp,
                                     const struct clock *clock, enum grade enough) {
    return !clock_covers(clock, timestamp) && process_known(process, timestamp) < enough;
}

static inline void process_report_hazard(struct process *process, struct graph_hazard hazard) {
    process->observer->graph_hazard(process->observer, &hazard);
}
