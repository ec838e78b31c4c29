#include "model/process.h"

void open_waits_note_signal(struct open_waits *waits, uint32_t lane, const struct clock *clock) {
    while (waits->signalled.count <= lane)
        ARRAY_PUSH(waits->signalled, (struct clock){0});
    clock_assign(&waits->signalled.items[lane], clock);
}

void open_waits_note_late_signal(struct open_waits *waits, const struct operation *signaller) {
    uint32_t lane = signaller->timestamp.own.lane;
    if (lane >= waits->signalled.count || !clock_covers(&waits->signalled.items[lane], &signaller->timestamp))
        open_waits_note_signal(waits, lane, &signaller->clock);
}

static void learn_from(struct process *process, const struct open_wait *wait, bool passed) {
    struct order *order = process->model->order;
    const struct witness *passing = order_witness(order, &wait->timestamp);
    struct witness witness = {passing ? passing->call : wait->call, LEARNT_BY_FLAG};
    order_learn(order, &wait->resolution, passed && wait->certain ? GRADE_SETTLED : GRADE_POSSIBLE, &witness);
    if (!passed || wait->resolved || wait->kind == OPEN_SPIN)
        return;
    ARRAY_EACH (signalled, process->waits.signalled) {
        order_learn(order, signalled, GRADE_POSSIBLE, &witness);
        clock_release(signalled);
    }
}

static void vacate_slot(struct open_waits *waits, const struct open_wait *wait) {
    waits->live &= ~open_wait_bit(wait);
    followers_forget_wait(&waits->followers, open_wait_bit(wait), wait->number);
    OPEN_WAIT_EACH (other, waits, waits->live)
        other->behind &= waits->live;
}

static void announce(struct process *process, const struct open_wait *wait) {
    process->observer->wait_changed(process->observer, wait);
    PEER_EACH (peer, process)
        peer->observer->peer_changed(peer->observer, process->number, false);
}

// `passed`: the host knows that the wait is over, and so what it waited for.
static void close_wait(struct process *process, struct open_wait *wait, bool passed) {
    wait->closing = true;
    announce(process, wait);
    if (!open_wait_is_on_event(wait))
        learn_from(process, wait, passed);
    vacate_slot(&process->waits, wait);
    clock_release(&wait->resolution);
    allocation_release(wait->flag.allocation);
}

// Losing an unresolved wait for a value costs the most, so those go last.
static unsigned free_slot(struct process *process) {
    struct open_waits *waits = &process->waits;
    if (~waits->live)
        return (unsigned)__builtin_ctzll(~waits->live);
    struct open_wait *victim = NULL;
    bool victim_matters = true;
    OPEN_WAIT_EACH (wait, waits, waits->live) {
        bool matters = wait->kind == OPEN_VALUE_WAIT && !wait->resolved;
        if (!victim || matters < victim_matters ||
            (matters == victim_matters && wait->timestamp.own.tick < victim->timestamp.own.tick)) {
            victim = wait;
            victim_matters = matters;
        }
    }
    if (victim_matters && !waits->overflowed)
        process_blind_spot(process, BLIND_SPOT_TOO_MANY_WAITS);
    waits->overflowed |= victim_matters;
    close_wait(process, victim, victim->kind == OPEN_FOREIGN_WAIT);
    return victim->slot;
}

static void add(struct process *process, struct open_wait wait) {
    wait.slot = free_slot(process);
    wait.number = ++process->waits.followers.waits_opened;
    wait.behind &= process->waits.live; // making room may have closed one
    process->waits.slots[wait.slot] = wait;
    process->waits.live |= open_wait_bit(&wait);
}

static struct open_wait wait_at(enum open_wait_kind kind, const struct call *call, const struct order_step *step) {
    return (struct open_wait){kind, .timestamp = step->timestamp, .call = *call, .stream = *step->stream};
}

static void add_event_wait(struct process *process, struct open_wait added, const struct event *event) {
    added.event = event->serial;
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        if (wait->kind == added.kind && !wait->resolved && wait->event == added.event &&
            wait->stream.number == added.stream.number && wait->call.thread == added.call.thread)
            return;
    add(process, added);
}

void open_waits_note_stream_wait(struct process *process, const struct call *call, const struct order_step *step) {
    if (!step->event || step->event->foreign) {
        process_blind_spot(process, BLIND_SPOT_FOREIGN_WAIT);
        struct open_wait wait = wait_at(OPEN_FOREIGN_WAIT, call, step);
        wait.event = step->event ? step->event->serial : 0;
        wait.had_record = step->event && step->event->recorded;
        add(process, wait);
    } else if (!step->event->recorded) {
        add_event_wait(process, wait_at(OPEN_STREAM_WAIT, call, step), step->event);
    }
}

// Nobody else had opened the event, so those waits had only this process's records to take.
void open_waits_note_sharing(struct process *process, const struct event *event) {
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live) {
        if (wait->kind != OPEN_FOREIGN_WAIT || wait->event != event->serial)
            continue;
        coverage_blind_spot(process->coverage, (struct blind_spot_cause){.kind = BLIND_SPOT_FOREIGN_WAIT})->count--;
        wait->kind = OPEN_STREAM_WAIT;
        if (wait->had_record)
            close_wait(process, wait, false);
    }
}

void open_waits_note_host_wait(struct process *process, const struct call *call, const struct event *event) {
    if (event->recorded || event->foreign)
        return;
    struct epoch now = {.tick = order_tick(process->model->order)};
    add_event_wait(process, (struct open_wait){OPEN_HOST_WAIT, .timestamp = {now, now}, .call = *call}, event);
}

// Returns whether the write may end the wait. `value` is NULL unless it is a value write.
static bool take_writer(struct process *process, struct open_wait *wait, const struct operation *writer,
                        const struct access *access, const struct value_record *value, const struct clock *clock) {
    bool says_its_value = value && wait->kind == OPEN_VALUE_WAIT;
    if (wait->certain || access->mode == ACCESS_READ || !wait->flag.allocation ||
        access->allocation->backing != wait->flag.allocation->backing ||
        (says_its_value && !value_satisfies(value->value, wait->value, wait->test, wait->flag.region.width)) ||
        (!access->open && region_overlap(&access->region, &wait->flag.region, NULL) == OVERLAP_NONE))
        return false;
    // This one is enough to end the wait, so the wait says nothing sure of those that only might have.
    if (says_its_value) {
        clock_release(&wait->resolution);
        wait->behind = 0;
    }
    order_join(process->model->order, &wait->resolution,
               clock_size(clock) ? clock : &(struct clock){.tip = writer->timestamp.own});
    wait->resolved = true;
    wait->certain = says_its_value;
    wait->behind |= followers_waits_of(&process->waits.followers, writer);
    wait->resolver = writer->call;
    wait->resolver_stream = writer->stream;
    return true;
}

static void take_earlier_writers(struct process *process, struct open_wait *wait, const struct clock *clock) {
    const operation_access_refs *writers =
        history_writers(process->model->history, wait->flag.allocation->backing, &wait->flag.region);
    ARRAY_EACH (writer, *writers) {
        const struct operation *operation = (*writer)->operation;
        if ((operation->kind != OPERATION_VALUE_WRITE || wait->kind != OPEN_VALUE_WAIT) &&
            !clock_covers(clock, &operation->timestamp) &&
            (wait->kind != OPEN_SPIN || operation->timestamp.own.tick < wait->timestamp.own.tick) && // if found late
            process_known(process, &operation->timestamp) < GRADE_GUARANTEED)
            take_writer(process, wait, operation, &(*writer)->access, NULL, &operation->clock);
    }
}

bool open_waits_on_memory_precede(const struct process *process, const struct clock *clock) {
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        if (!open_wait_is_on_event(wait) && clock_covers(clock, &wait->timestamp))
            return true;
    return false;
}

static bool follows_wait_on_memory(const struct process *process, const struct clock *clock) {
    OPEN_WAIT_EACH (wait, &process->waits, open_waits_followed(process, clock))
        if (!open_wait_is_on_event(wait))
            return true;
    return false;
}

void open_waits_note_memory_wait(struct process *process, const struct call *call, const struct access *flag,
                                 const struct value_record *value, const struct order_step *step) {
    struct open_wait wait = wait_at(value ? OPEN_VALUE_WAIT : OPEN_SPIN, call, step);
    wait.flag = (struct access){flag->region, .allocation = flag->allocation};
    if (flag->open)
        wait.flag.region.width = UINT64_MAX - flag->region.start;
    if (value) {
        wait.value = value->value;
        wait.test = value->test & VALUE_NOR;
        const struct clock *release =
            flags_release_of(process->model->order, &(struct value_wait){flag, wait.value, wait.test, step->clock,
                                                                         follows_wait_on_memory(process, step->clock),
                                                                         process->waits.unseen_writes});
        if (release) {
            order_follow(process->order, release);
            return;
        }
    }
    take_earlier_writers(process, &wait, step->clock);
    allocation_keep(flag->allocation);
    add(process, wait);
}

uint64_t open_waits_followed(const struct process *process, const struct clock *clock) {
    uint64_t followed = 0;
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        if (wait->kind == OPEN_HOST_WAIT || clock_covers(clock, &wait->timestamp) ||
            process_known(process, &wait->timestamp) >= GRADE_PRACTICAL)
            followed |= open_wait_bit(wait);
    return followed;
}

static void announce_resolution(struct process *process, struct open_wait *wait) {
    wait->just_resolved = true;
    announce(process, wait);
    wait->just_resolved = false;
}

void open_waits_note_record(struct process *process, const struct event *event) {
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live) {
        if (!open_wait_is_on_event(wait) || wait->resolved)
            continue;
        if (stream_is_same(wait->stream, event->stream)) {
            wait->first_record = wait->first_record ? wait->first_record : event->tick;
            wait->latest_record = event->tick;
        }
        if (wait->event != event->serial)
            continue;
        // A record that itself follows the wait is the next turn of a loop: the wait was meant to be empty.
        if (wait->kind == OPEN_STREAM_WAIT && clock_covers(&event->clock, &wait->timestamp)) {
            close_wait(process, wait, false);
            continue;
        }
        wait->resolution = clock_copy(&event->clock);
        wait->resolved = true;
        wait->resolver = event->call;
        wait->resolver_stream = event->stream;
        announce_resolution(process, wait);
    }
}

void open_waits_note_event_end(struct process *process, const struct event *event) {
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        if (open_wait_is_on_event(wait) && !wait->resolved && wait->event == event->serial)
            close_wait(process, wait, false);
}

void open_waits_note_writes(struct process *process, const struct operation *writer, const access_list *accesses,
                            const struct value_record *value, const struct clock *clock) {
    OPEN_WAIT_EACH (wait, &process->waits,
                    process->waits.live & ~followers_waits_of(&process->waits.followers, writer)) {
        bool changed = false;
        if (call_process(&writer->call) != process->number && clock_covers(clock, &wait->timestamp))
            continue;
        ARRAY_EACH (access, *accesses)
            changed |= take_writer(process, wait, writer, access, value, clock);
        if (changed)
            announce_resolution(process, wait);
    }
}

// All later work follows a wait that the host has seen pass, and another process's must not shield all of that.
static bool is_moot(const struct process *process, const struct open_wait *wait) {
    if (open_wait_is_on_event(wait))
        return wait->resolved && order_known_of_all(process->model->order, &wait->resolution) >= GRADE_GUARANTEED;
    return process_known(process, &wait->timestamp) >=
           (wait->kind == OPEN_FOREIGN_WAIT ? GRADE_PRACTICAL : GRADE_GUARANTEED);
}

// What one wait teaches as it closes may close another.
void open_waits_retire(struct process *process) {
    struct open_waits *waits = &process->waits;
    while (waits->seen_knowledge != process_knowledge_version(process)) {
        waits->seen_knowledge = process_knowledge_version(process);
        OPEN_WAIT_EACH (wait, waits, waits->live)
            if (is_moot(process, wait))
                close_wait(process, wait, true);
    }
}

void open_waits_close_all(struct process *process) {
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        close_wait(process, wait, false);
}

bool open_waits_are_consistent(const struct open_waits *waits) {
    bool good = true;
    OPEN_WAIT_EACH (wait, waits, waits->live)
        good &= wait->slot == wait - waits->slots && (wait->resolved || !wait->certain) && !wait->closing &&
                !wait->just_resolved && clock_is_consistent(&wait->resolution) && !(wait->behind & ~waits->live);
    for (const struct operation *follower = waits->followers.newest; follower; follower = follower->older_follower) {
        good &= follower->open_waits && !(follower->open_waits & ~waits->live) && *follower->follower_link == follower;
        OPEN_WAIT_EACH (wait, waits, follower->open_waits)
            good &= wait->number <= follower->waits_opened;
    }
    return good;
}

void open_waits_free(struct open_waits *waits) {
    ARRAY_EACH (signalled, waits->signalled)
        clock_release(signalled);
    ARRAY_FREE(waits->signalled);
}
