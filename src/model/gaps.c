#include "model/gaps.h"

#include "model/process.h"

#define LIVE_GAP_EACH(gap, gaps, mask)                       \
    for (uint64_t left_ = (mask); left_; left_ &= left_ - 1) \
        for (struct gap * (gap) = &(gaps)->slots[__builtin_ctzll(left_)]; gap; (gap) = NULL)

static uint64_t bit_of(const struct gaps *gaps, const struct gap *gap) {
    return 1ULL << (gap - gaps->slots);
}

static bool is_on_event(const struct gap *gap) {
    return gap->kind == GAP_STREAM_WAIT || gap->kind == GAP_HOST_WAIT;
}

// Whether something that no probe sees could end the wait.
static bool has_unseen_ender(const struct gap *gap) {
    return gap->kind == GAP_FOREIGN || (gap->kind == GAP_VALUE && !gap->resolved) ||
           (gap->kind == GAP_POLL && allocation_is_host_visible(gap->flag_memory));
}

// `passed`: the host knows that the wait is over, and so what it waited for.
static void close_gap(struct process *process, struct gap *gap, bool passed) {
    struct lanes *lanes = &process->order.lanes;
    gap->closing = true;
    process->observer->gap_changed(process->observer, gap);
    if (!is_on_event(gap)) {
        if (passed && !gap->resolved && gap->kind != GAP_POLL)
            order_wait_snapshot(&process->order, &(struct wait_record){.scope = WAIT_EVERYTHING}, &gap->resolution);
        lanes_learn(lanes, &gap->resolution, passed && gap->certain ? GRADE_GUARANTEED : GRADE_POSSIBLE);
    }
    process->gaps.live &= ~bit_of(&process->gaps, gap);
    clock_free(&gap->resolution);
    allocation_release(gap->flag_memory);
}

// Losing an open wait on memory costs the most, so those go last.
static struct gap *free_slot(struct process *process) {
    struct gaps *gaps = &process->gaps;
    if (~gaps->live)
        return &gaps->slots[__builtin_ctzll(~gaps->live)];
    struct gap *victim = NULL;
    bool victim_matters = true;
    for (struct gap *gap = gaps->slots; gap < gaps->slots + GAP_SLOTS; gap++) {
        bool matters = gap->kind == GAP_VALUE && !gap->resolved;
        if (!victim || matters < victim_matters ||
            (matters == victim_matters && gap->mark.own.tick < victim->mark.own.tick)) {
            victim = gap;
            victim_matters = matters;
        }
    }
    if (victim_matters && !gaps->overflowed)
        process_blind_spot(process, "too many pending waits on memory: later races are only warnings");
    gaps->overflowed |= victim_matters;
    close_gap(process, victim, victim->kind == GAP_FOREIGN);
    return victim;
}

static bool satisfies(const struct gap *gap, uint64_t value) {
    uint64_t mask = gap->flag.width == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    switch (gap->test) {
    case VALUE_EQUAL:
        return value == gap->value;
    case VALUE_AND:
        return value & gap->value;
    case VALUE_NOR:
        return ~(value | gap->value) & mask;
    default: // the comparison is cyclic
        return ((value - gap->value) & mask) <= mask / 2;
    }
}

// Returns whether the write may end the wait.
static bool take_writer(struct process *process, struct gap *gap, const struct operation *writer,
                        const struct access *access, const struct clock *clock) {
    bool value_write = writer->kind == OPERATION_VALUE_WRITE && gap->kind == GAP_VALUE;
    if (gap->certain || access->mode == ACCESS_READ || access->allocation != gap->flag_memory ||
        (value_write && !satisfies(gap, writer->value)) ||
        (!access->open && region_overlap(&access->region, &gap->flag, NULL) == OVERLAP_NONE))
        return false;
    lanes_join(&process->order.lanes, &gap->resolution, clock);
    clock_add(&gap->resolution, writer->mark.own);
    gap->resolved = true;
    gap->certain = value_write;
    gap->resolver = writer->call;
    gap->resolver_stream = writer->stream;
    return true;
}

static const struct party *party_at(struct interval *const *range) {
    return &((const struct history_entry *)*range)->party;
}

// A flag that is set and cleared in turn may no longer hold what this write left in it.
static bool may_be_undone(const struct gap *gap, const struct operation *write, const interval_list *writers) {
    ARRAY_EACH (range, *writers) {
        const struct operation *other = party_at(range)->operation;
        if (other != write && !mark_covered(&write->clock, other->mark) &&
            !(other->kind == OPERATION_VALUE_WRITE && satisfies(gap, other->value)))
            return true;
    }
    return false;
}

static void take_earlier_writers(struct process *process, struct gap *gap, const struct clock *clock) {
    const interval_list *writers = history_writers(&process->history, gap->flag_memory, &gap->flag);
    ARRAY_EACH (range, *writers) {
        const struct party *writer = party_at(range);
        const struct operation *operation = writer->operation;
        bool done = mark_covered(clock, operation->mark) ||
                    mark_known(&process->order.lanes, operation->mark) == GRADE_GUARANTEED;
        if (operation->kind == OPERATION_VALUE_WRITE && gap->kind == GAP_VALUE ? !may_be_undone(gap, operation, writers)
                                                                               : !done)
            take_writer(process, gap, operation, &writer->access, &operation->clock);
    }
}

static bool is_open_already(struct gaps *gaps, const struct gap *wanted) {
    LIVE_GAP_EACH (gap, gaps, gaps->live)
        if (is_on_event(gap) && !gap->resolved && gap->event == wanted->event && gap->kind == wanted->kind &&
            gap->stream.number == wanted->stream.number && gap->call.thread == wanted->call.thread)
            return true;
    return false;
}

void gaps_open(struct process *process, struct gap gap, const struct placement *placement) {
    if (is_open_already(&process->gaps, &gap))
        return;
    if (gap.flag_memory)
        take_earlier_writers(process, &gap, placement->clock);
    if (gap.certain) {
        placement_follows(process, placement, &gap.resolution);
        clock_free(&gap.resolution);
        return;
    }
    if (gap.flag_memory)
        allocation_keep(gap.flag_memory);
    struct gap *slot = free_slot(process);
    *slot = gap;
    process->gaps.live |= bit_of(&process->gaps, slot);
}

uint64_t gaps_followed(const struct process *process, const struct clock *clock) {
    uint64_t followed = 0;
    for (uint64_t left = process->gaps.live; left; left &= left - 1) {
        const struct gap *gap = &process->gaps.slots[__builtin_ctzll(left)];
        if (gap->kind == GAP_HOST_WAIT || mark_covered(clock, gap->mark) ||
            mark_known(&process->order.lanes, gap->mark) >= GRADE_PRACTICAL)
            followed |= left & -left;
    }
    return followed;
}

void gaps_note_record(struct process *process, const struct event *event) {
    LIVE_GAP_EACH (gap, &process->gaps, process->gaps.live) {
        if (!is_on_event(gap) || gap->resolved || gap->event != event->serial)
            continue;
        // A record that itself follows the wait is the next turn of a loop: the wait was meant to be empty.
        if (gap->kind == GAP_STREAM_WAIT && mark_covered(&event->snapshot, gap->mark)) {
            close_gap(process, gap, false);
            continue;
        }
        lanes_join(&process->order.lanes, &gap->resolution, &event->snapshot);
        gap->resolved = true;
        gap->resolver = event->call;
        gap->resolver_stream = event->stream;
        process->observer->gap_changed(process->observer, gap);
    }
}

void gaps_note_event_end(struct process *process, uint64_t event) {
    LIVE_GAP_EACH (gap, &process->gaps, process->gaps.live)
        if (is_on_event(gap) && !gap->resolved && gap->event == event)
            close_gap(process, gap, false);
}

void gaps_note_writes(struct process *process, const struct operation *writer, const access_list *accesses,
                      const struct clock *clock) {
    LIVE_GAP_EACH (gap, &process->gaps, process->gaps.live & ~writer->gaps) {
        bool changed = false;
        ARRAY_EACH (access, *accesses)
            changed |= take_writer(process, gap, writer, access, clock);
        if (changed)
            process->observer->gap_changed(process->observer, gap);
    }
}

void gaps_retire(struct process *process) {
    const struct lanes *lanes = &process->order.lanes;
    if (process->gaps.seen_lessons == lanes->lessons)
        return;
    process->gaps.seen_lessons = lanes->lessons;
    LIVE_GAP_EACH (gap, &process->gaps, process->gaps.live)
        if (is_on_event(gap) ? gap->resolved && lanes_all_known(lanes, &gap->resolution)
                             : mark_known(lanes, gap->mark) == GRADE_GUARANTEED)
            close_gap(process, gap, true);
}

void gaps_close_all(struct process *process) {
    LIVE_GAP_EACH (gap, &process->gaps, process->gaps.live)
        close_gap(process, gap, false);
}

// A slot that was filled again holds a gap later than the operation.
static bool follows(const struct gaps *gaps, const struct operation *operation, const struct gap *gap) {
    bool lasts = operation->mark.own.tick;
    return operation->gaps & bit_of(gaps, gap) &&
           (lasts ? gap->mark.own.tick <= operation->mark.own.tick : gap->call.began <= operation->call.began);
}

// A wait that one thread makes before it queues the other work, and the record, is mostly a loop's first turn: it
// guards the previous turn, and the race has another cause. Not so when a stream waits to read what is yet to be
// written.
static bool was_meant_to_cover(const struct gap *gap, const struct party *waiter, const struct party *other) {
    return other->operation->mark.own.tick < gap->mark.own.tick || gap->resolver.thread != gap->call.thread ||
           (gap->kind == GAP_STREAM_WAIT && waiter->access.mode == ACCESS_READ && other->access.mode != ACCESS_READ);
}

// All later work follows a query, so one about a spare event must not hold every race until the end.
static bool may_yet_explain(const struct process *process, const struct gap *gap, const struct operation *other) {
    return !gap->closing &&
           (gap->kind != GAP_HOST_WAIT || mark_known(&process->order.lanes, other->mark) != GRADE_GUARANTEED);
}

static enum gap_verdict judge_one_way(const struct process *process, const struct gap *gap, const struct party *waiter,
                                      const struct party *other) {
    const struct operation *operation = other->operation;
    if (!follows(&process->gaps, waiter->operation, gap) ||
        (!is_on_event(gap) && follows(&process->gaps, operation, gap)))
        return GAP_UNRELATED;
    bool covered = gap->resolved && operation->mark.own.tick &&
                   (mark_covered(&gap->resolution, operation->mark) ||
                    (!gap->closing && mark_known(&process->order.lanes, operation->mark) == GRADE_GUARANTEED));
    if (is_on_event(gap)) {
        if (!gap->resolved)
            return may_yet_explain(process, gap, operation) ? GAP_UNDECIDED : GAP_UNRELATED;
        bool waiter_covered =
            waiter->operation->mark.own.tick && mark_covered(&gap->resolution, waiter->operation->mark);
        return covered && !waiter_covered && was_meant_to_cover(gap, waiter, other) ? GAP_IS_CAUSE : GAP_UNRELATED;
    }
    if (gap->certain)
        return covered ? GAP_ORDERS : GAP_UNRELATED;
    if (covered && gap->kind == GAP_POLL)
        return GAP_MAY_ORDER;
    if (!gap->closing)
        return GAP_UNDECIDED;
    return covered || has_unseen_ender(gap) ? GAP_MAY_ORDER : GAP_UNRELATED;
}

enum gap_verdict gaps_judge(struct process *process, const struct conflict *conflict, struct gap **cause) {
    enum gap_verdict strongest = process->gaps.overflowed ? GAP_MAY_ORDER : GAP_UNRELATED;
    uint64_t followed = conflict->earlier.operation->gaps | conflict->later.operation->gaps;
    *cause = NULL;
    LIVE_GAP_EACH (gap, &process->gaps, process->gaps.live & followed) {
        enum gap_verdict one = judge_one_way(process, gap, &conflict->earlier, &conflict->later);
        enum gap_verdict other = judge_one_way(process, gap, &conflict->later, &conflict->earlier);
        enum gap_verdict verdict = one > other ? one : other;
        if (verdict > strongest) {
            strongest = verdict;
            *cause = gap;
        }
    }
    return strongest;
}
