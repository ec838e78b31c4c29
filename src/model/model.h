// The model of one host's processes. It takes their records in time order, keeps order, memory and history up to
// date, and tells each process's observer what it meets. Judging and wording are the observer's, which changes nothing
// that it is shown. Other folders include only this header, and what it includes.
#pragma once

#include "memory/conflict.h"
#include "model/coverage.h"
#include "model/facts.h"
#include "symbols/stack.h"

struct disassembler;
struct model;
struct process;

struct observer {
    // Every record, after the model has taken it and before the host learns what its return teaches.
    void (*record)(struct observer *self, const struct record *record, const struct order_step *step);
    void (*operation)(struct observer *self, struct operation *operation, const access_list *accesses);
    // Work that went into a capture, and did not run.
    void (*captured)(struct observer *self, uint64_t capture, struct operation *operation, const access_list *accesses);
    // All have the same later operation, which follows `clock`.
    void (*conflicts)(struct observer *self, const struct conflict *conflicts, size_t count, const struct clock *clock);
    void (*wait_changed)(struct observer *self, const struct open_wait *wait);
    void (*graph_hazard)(struct observer *self, const struct graph_hazard *hazard);
    // A launch of it, with accesses that have no known bounds, turns out to be unordered with other work.
    void (*kernel_unordered)(struct observer *self, const struct kernel *kernel);
    // An open wait of the joined process with that number has changed. Or it `ends`, and its operations must be let go.
    void (*peer_changed)(struct observer *self, unsigned number, bool ends);
    const void *identity; // by which the observers of its peers know the process
};

// Gives the FRAMES record of a stack that the trace has not symbolised, or NULL. The caller frees it.
struct frame_source {
    struct record *(*resolve)(void *self, uint32_t process, uint32_t stack);
    void *self;
};

// With `threads_apart` it also keeps what only some threads know to be complete, and reports conflicts with that.
struct model *model_create(bool threads_apart);
// From now on, kernels without PTX are emulated where they may race. NULL leaves them guessed, as at first.
void model_read_machine_code(struct model *model, struct disassembler *disassembler);
void model_free(struct model *model); // after its processes
bool model_is_consistent(const struct model *model);

// `id` is the frame source's name for it.
struct process *model_add_process(struct model *model, uint32_t id, struct observer *observer,
                                  struct coverage *coverage, struct frame_source frames);
void process_take(struct process *process, const struct record *record);
// No more records will come: settles what was left open. Questions may still be asked until it is freed.
void process_end(struct process *process);
void process_free(struct process *process);
// For work whose races would all be one bug, which has been reported.
void process_assume_complete(struct process *process, const struct clock *clock);

// What the host knows.
enum grade process_known(const struct process *process, const struct timestamp *timestamp);
const struct witness *process_witness(const struct process *process, const struct timestamp *timestamp);
bool process_thread_knows(const struct process *process, uint32_t thread, const struct timestamp *timestamp);
uint64_t process_knowledge_version(const struct process *process);
// All that the wait would cover if it began now. The caller releases it.
struct clock process_awaited(const struct process *process, const struct wait_record *wait);
// `cause` receives the open wait that the answer rests on.
enum wait_bearing process_wait_bearing(const struct process *process, const struct conflict *conflict,
                                       const struct open_wait **cause);

// Calls and streams hold the number of their process. The second gives its observer's identity, or NULL for this one.
unsigned process_number(const struct process *process);
const void *process_peer(const struct process *process, unsigned number);

// What ids and handles stand for. The ids may be a peer's. Those that may be unknown give NULL.
const char *process_name(const struct process *process, uint32_t name);
static inline const char *process_call_name(const struct process *process, const struct call *call) {
    return process_name(process, call->name);
}
// Never NULL. `kernel` is the one that the call launches, or NULL.
struct stack *process_stack(struct process *process, uint32_t stack, const struct kernel *kernel);
// That a launch, or a node that holds one, runs.
const struct kernel *process_kernel_of(struct process *process, const struct record *record);
const struct stream_label *process_stream(const struct process *process, const struct call *call, uint64_t handle);
const struct stream_label *process_created_stream(const struct process *process, uint64_t handle);
// Whether the next operation of that created stream would follow this one, host knowledge aside.
bool process_stream_would_follow(const struct process *process, uint64_t handle, const struct timestamp *timestamp);
const char *process_stream_name(const struct process *process, uint32_t number);                 // given through NVTX
const struct allocation *process_allocation_at(const struct process *process, uint64_t address); // the innermost
