// An operation, and the bytes that it touches.
#pragma once

#include "order/order.h"

// Where an operation sits. A graph node has a point of its own, and is also over when its launch is.
struct mark {
    struct point own, whole;
};

static inline bool mark_covered(const struct clock *clock, struct mark mark) {
    return clock_covers(clock, mark.own) || (mark.whole.tick != mark.own.tick && clock_covers(clock, mark.whole));
}

static inline enum grade mark_known(const struct lanes *lanes, struct mark mark) {
    enum grade own = lanes_known(lanes, mark.own);
    enum grade whole = mark.whole.tick != mark.own.tick ? lanes_known(lanes, mark.whole) : own;
    return own > whole ? own : whole;
}

// One launch of an executable graph.
struct graph_run {
    struct call call;
    uint64_t exec, graph; // serial numbers
    uint64_t number;      // counts this executable's launches from 1; 0 outside a graph
};

enum operation_kind {
    OPERATION_KERNEL,
    OPERATION_COPY,
    OPERATION_FILL,
    OPERATION_HOST_FUNCTION,
    OPERATION_VALUE_WAIT,
    OPERATION_VALUE_WRITE,
    OPERATION_ALLOC,
    OPERATION_FREE,
    OPERATION_HOST, // the CPU, a system call or MPI
};

struct operation {
    unsigned references;
    enum operation_kind kind;
    struct call call;           // in a graph, the one that made the node
    struct mark mark;           // a host operation's tick is 0 unless it lasts
    struct stream_label stream; // its number is 0 for an operation of the host
    struct graph_run run;
    const struct kernel *kernel;
    // If the kernel was to be measured and guesses remain: why, as a static clause without a capital or a full stop.
    const char *unmeasured;
    uint64_t gaps;      // a bit for each gap that it follows
    uint64_t value;     // of a value write
    struct clock clock; // kept only where a later question needs it
    bool signals;       // it may order itself against other kernels through memory
    bool returns_early; // a plain copy or memset whose call does not wait for it
    bool ranges_unknown;
};

enum evidence { EVIDENCE_API, EVIDENCE_PTX, EVIDENCE_MEASURED, EVIDENCE_ARGUMENT };

enum certainty {
    CERTAINTY_REMOTE, // of conflicts: a pointer to an allocation's start may reach any of it
    CERTAINTY_GUESS,
    CERTAINTY_EXACT,
};

struct access {
    struct region region; // in the coordinates of the allocation's origin
    struct allocation *allocation;
    const char *file; // of the access inside a kernel, or NULL
    uint32_t line;
    int16_t argument;  // -1 if it is not through one
    uint8_t mode;      // enum access_mode
    uint8_t evidence;  // enum evidence
    uint8_t certainty; // enum certainty
    uint8_t released;  // enum grade: how sure it is that the access is over when the call returns
    bool open : 1;     // the region is only the first byte of who knows how many
    bool direction_unknown : 1;
    bool signals : 1, polls : 1;
    bool before_dependency_wait : 1;
    bool out_of_order : 1; // it does not follow its stream's earlier work
};

typedef ARRAY(struct access) access_list;

struct operation *operation_create(enum operation_kind kind, const struct call *call);
void operation_release(struct operation *operation); // takes NULL

static inline struct operation *operation_keep(struct operation *operation) {
    operation->references++;
    return operation;
}

static inline bool operation_same_run(const struct operation *a, const struct operation *b) {
    return a->run.number && a->run.number == b->run.number && a->run.exec == b->run.exec;
}
