// An operation: one piece of work on the GPU, or one access by the host.
#pragma once

#include "order/order.h"

// In the model, the ids of names and stacks hold their process's number above the probe's own id.
enum { OWN_ID_BITS = 32 - PROCESS_NUMBER_BITS };

static inline unsigned call_process(const struct call *call) {
    return call->name >> OWN_ID_BITS;
}

// One launch of an executable graph, which its operations share.
struct graph_run {
    unsigned references;
    struct call call;
    uint64_t exec, graph; // serial numbers
    uint64_t number;      // counts this executable's launches from 1
};

// The run of all that is outside a graph. It is zeroed.
extern struct graph_run no_graph_run;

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
    uint8_t kind;           // enum operation_kind
    uint8_t unmeasured;     // enum shortfall: why guesses remain, if the kernel was to be measured
    bool signals : 1;       // it may order itself against other kernels through memory
    bool polls_known : 1;   // and all that it may wait for there is among the open waits
    bool returns_early : 1; // a plain copy or memset whose call does not wait for it
    bool ranges_unknown : 1;
    bool emulated : 1;          // its accesses come from its machine code
    bool awaits_message : 1;    // a receive whose length is not known yet
    uint32_t library_call;      // the serial number of the one that queued it, or 0
    struct timestamp timestamp; // zeroed for an operation of the host, unless it lasts
    struct graph_run *run;
    uint64_t open_waits;        // a bit for each that it follows and that is still open
    uint64_t message_end;       // the address where a receive's message ended, if that left room; else 0
    struct call call;           // in a graph, the one that made the node
    struct stream_label stream; // its number is 0 for an operation of the host
    const struct kernel *kernel;
    struct clock clock; // a large one is kept only where a later question needs it
    // Its place among its process's followers, while `open_waits` is not 0.
    const struct followers *followers;
    struct operation *older_follower, **follower_link;
    uint64_t waits_opened; // by then
};

// The operations that follow any of a process's open waits, so that a wait can take its bit back as it closes.
// A bit that stayed would come to stand for the next wait in that slot. A zeroed list is empty.
struct followers {
    struct operation *newest;
    uint64_t waits_opened; // so far
};

// Each process numbers its own slots, so the bits of another's operation mean nothing here.
static inline uint64_t followers_waits_of(const struct followers *followers, const struct operation *operation) {
    return operation->open_waits && operation->followers == followers ? operation->open_waits : 0;
}

// Gives an operation that follows no wait yet its bits.
void followers_add(struct followers *followers, struct operation *operation, uint64_t open_waits);
// Gives any operation more.
void followers_extend(struct followers *followers, struct operation *operation, uint64_t open_waits);
// `number` is what `waits_opened` became as the wait opened.
void followers_forget_wait(struct followers *followers, uint64_t bit, uint64_t number);

struct operation *operation_create(enum operation_kind kind, const struct call *call);
void operation_free(struct operation *operation);
struct graph_run *graph_run_create(const struct call *call, const struct exec *exec);
void graph_run_release(struct graph_run *run);

static inline struct graph_run *graph_run_keep(struct graph_run *run) {
    run->references += run != &no_graph_run;
    return run;
}

static inline struct operation *operation_keep(struct operation *operation) {
    operation->references++;
    return operation;
}

// Takes NULL.
static inline void operation_release(struct operation *operation) {
    if (operation && --operation->references == 0)
        operation_free(operation);
}

static inline bool operation_same_process(const struct operation *a, const struct operation *b) {
    return call_process(&a->call) == call_process(&b->call) || !a->call.name || !b->call.name;
}

static inline bool operation_same_run(const struct operation *a, const struct operation *b) {
    return a->run->number && a->run == b->run;
}

// Where one is known to wait for a word that the other writes, an open wait says so.
static inline bool operations_may_signal_unseen(const struct operation *a, const struct operation *b) {
    return a->signals && b->signals && !(a->polls_known && b->polls_known);
}

static inline bool operation_same_library_call(const struct operation *a, const struct operation *b) {
    return a->library_call && a->library_call == b->library_call && a->run == b->run &&
           a->call.thread == b->call.thread && operation_same_process(a, b);
}

// Whether a report would not tell them apart, and no open wait could order one but not the other.
static inline bool operation_is_like(const struct operation *a, const struct operation *b) {
    return a->call.stack == b->call.stack && a->run->call.stack == b->run->call.stack && a->kind == b->kind &&
           a->open_waits == b->open_waits;
}
