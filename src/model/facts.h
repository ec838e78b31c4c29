// What the model shows its observer, besides operations and conflicts.
#pragma once

#include "memory/access.h"

// An aligned word of the arguments, any of which may be a pointer.
struct argument_word {
    uint32_t offset;
    int16_t parameter;
    bool is_whole; // the parameter is no more than this word
    bool points_to_const;
    bool may_be_texture; // it has the type of a texture or surface object
};

struct kernel {
    uint32_t id, image;
    char *mangled, *name;
    ARRAY(struct argument_word) words;
    struct kernel_summary *summary; // NULL without usable PTX
    struct kernel_code *code;       // NULL unless it has machine code, and no PTX for its device
    struct blind_spot *missed;      // why it has none; or else, why `missed_reason` left a launch's bytes unknown
    const char *missed_reason;
    bool other_target;
    bool closed;              // it is a closed library's
    bool never_tail_launches; // its PTX does not name the stream for tail launches
    UT_hash_handle hh;
};

enum open_wait_kind {
    OPEN_STREAM_WAIT,  // on an unrecorded event
    OPEN_HOST_WAIT,    // a query or synchronise of one
    OPEN_VALUE_WAIT,   // a stream waits for a value
    OPEN_SPIN,         // a kernel spins on memory
    OPEN_FOREIGN_WAIT, // a stream waits for another process or API
};

enum { OPEN_WAITS_MAX = 64 };

// A wait whose other side was not known when it was made. A conflict behind one cannot be judged until the record or
// the write turns up, or plainly never will.
struct open_wait {
    enum open_wait_kind kind;
    unsigned slot;              // below OPEN_WAITS_MAX, and its own until it closes
    uint64_t number;            // counts the process's open waits from 1
    struct timestamp timestamp; // for the host's, just a tick
    struct call call;
    struct stream_label stream;
    uint64_t event;     // its serial
    bool had_record;    // by then, if it is foreign
    struct access flag; // the allocation is NULL unless it waits on memory
    uint64_t value;
    enum value_test test;

    uint64_t first_record, latest_record; // the ticks of events that its stream has recorded since, or 0

    bool resolved;
    bool just_resolved;      // by the operation in hand, which follows all that the host knows now
    bool certain;            // the write that ends the wait is known, not just one that might
    struct clock resolution; // what the wait would cover, or does
    uint64_t behind;         // a bit for the slot of each open wait that those writes follow
    struct call resolver;
    struct stream_label resolver_stream;
    bool closing; // nothing more will be learnt about it
};

static inline bool open_wait_is_on_event(const struct open_wait *wait) {
    return wait->kind == OPEN_STREAM_WAIT || wait->kind == OPEN_HOST_WAIT;
}

// What the open waits have to do with a conflict, from the weakest claim to the strongest.
enum wait_bearing { BEARING_NONE, BEARING_UNDECIDED, BEARING_MAY_ORDER, BEARING_CAUSES, BEARING_ORDERS };

enum graph_hazard_kind {
    HAZARD_UNFREED_MEMORY,         // `earlier` allocated what a relaunch finds unfreed
    HAZARD_FREE_PENDING,           // `earlier` frees it, but the relaunch does not wait for that
    HAZARD_TAIL_RELAUNCH,          // `earlier` launched the same launcher, and is not known to be over
    HAZARD_LAUNCH_BESIDE_LAUNCHER, // the host and a launcher both launch a device-launchable graph
    HAZARD_UPDATE_BESIDE_LAUNCHER,
};

struct stream_call {
    struct call call; // its name is 0 if there has been none
    struct stream_label stream;
};

struct graph_hazard {
    enum graph_hazard_kind kind;
    struct stream_call earlier, later;
    bool launcher_is_later;
    const struct allocation *allocation;
};
