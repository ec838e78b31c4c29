// The waits whose other side is not known yet: on an event that has no record, or on a flag in memory.
// open_waits.c follows them until they close, and bearing.c says what they have to do with a conflict.
#pragma once

#include "model/model.h"

// Invariant: a wait's slot is its index; only a resolved one is certain; none that is live is closing;
// no operation and no wait has the bit of one that has closed.
struct open_waits {
    struct open_wait slots[OPEN_WAITS_MAX];
    uint64_t live; // a bit for each slot
    struct followers followers;
    uint64_t seen_knowledge;
    bool overflowed; // a wait on memory was forgotten, so any conflict might be ordered by it
    // By lane, the latest work whose end the CPU or another process may see by ways of its own. Only what precedes
    // such work can be ordered by a wait that they end.
    ARRAY(struct clock) signalled;
    uint64_t unseen_writes; // the tick of the latest kernel that may have written anywhere
};

#define OPEN_WAIT_EACH(wait, waits, mask)                    \
    for (uint64_t left_ = (mask); left_; left_ &= left_ - 1) \
        for (__auto_type(wait) = &(waits)->slots[__builtin_ctzll(left_)]; wait; (wait) = NULL)

static inline uint64_t open_wait_bit(const struct open_wait *wait) {
    return 1ULL << wait->slot;
}

// These three open a wait if the other side is unknown. A known one is already in the step's clock, or is added.
void open_waits_note_stream_wait(struct process *process, const struct call *call, const struct order_step *step);
void open_waits_note_host_wait(struct process *process, const struct call *call, const struct event *event);
// `value` is NULL for a kernel that spins on the flag.
void open_waits_note_memory_wait(struct process *process, const struct call *call, const struct access *flag,
                                 const struct value_record *value, const struct order_step *step);

void open_waits_note_record(struct process *process, const struct event *event);
// Another traced process has opened its event, so its waits for that are foreign no more.
void open_waits_note_sharing(struct process *process, const struct event *event);
void open_waits_note_event_end(struct process *process, const struct event *event);
// `value` is NULL unless it is a value write.
void open_waits_note_writes(struct process *process, const struct operation *writer, const access_list *accesses,
                            const struct value_record *value, const struct clock *clock);
void open_waits_note_signal(struct open_waits *waits, uint32_t lane, const struct clock *clock);
// For a kernel that keeps its clock, and whose lane may have had later work.
void open_waits_note_late_signal(struct open_waits *waits, const struct operation *signaller);
// A bit for each that work with this clock follows.
uint64_t open_waits_followed(const struct process *process, const struct clock *clock);
bool open_waits_on_memory_precede(const struct process *process, const struct clock *clock);
// Closes those that the host's knowledge has made moot.
void open_waits_retire(struct process *process);
void open_waits_close_all(struct process *process);
bool open_waits_are_consistent(const struct open_waits *waits);
void open_waits_free(struct open_waits *waits);
