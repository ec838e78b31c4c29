#include <utlist.h>

#include "model/revision.h"

enum { DEFERRED_BYTES_MAX = 32 << 20 };

static const struct clock nothing;

static void end_deferral(struct deferred *deferred, struct deferred_work *work) {
    DL_DELETE2(deferred->launches, work, prev_launch, next_launch);
    deferred->reaching_host -= work->reaches_host;
    ARRAY_EACH (guess, work->guesses) {
        allocation_release(guess->allocation);
        allocation_release(guess->block);
    }
    work->launch = NULL;
}

static void drop_leading_followers(struct deferred *deferred) {
    for (struct deferred_work *oldest; (oldest = deferred->work) && !oldest->launch; free(oldest)) {
        DL_DELETE(deferred->work, oldest);
        deferred->bytes -= oldest->size;
        operation_release(oldest->operation);
        clock_release(&oldest->clock);
    }
}

// A launch that is over only in practice stays, since a race with it is worth a note.
static void tidy(struct process *process) {
    struct deferred *deferred = &process->deferred;
    for (struct deferred_work *oldest; (oldest = deferred->launches); drop_leading_followers(deferred)) {
        enum grade known = process_known(process, &oldest->operation->timestamp);
        if (known < GRADE_GUARANTEED && deferred->bytes <= DEFERRED_BYTES_MAX)
            return;
        if (known < GRADE_PRACTICAL)
            open_waits_note_late_signal(&process->waits, oldest->operation);
        deferred->dropped = known < GRADE_PRACTICAL ? deferred->dropped + 1 : 0;
        deferred->last_dropped = oldest->operation->timestamp;
        end_deferral(deferred, oldest);
    }
}

static struct deferred_work *append(struct deferred *deferred, struct operation *operation, const struct clock *clock,
                                    size_t more) {
    struct deferred_work *work = alloc_resize(NULL, sizeof *work + more);
    *work = (struct deferred_work){operation_keep(operation), clock_copy(clock),
                                   .size = sizeof *work + sizeof *operation + more};
    DL_APPEND(deferred->work, work);
    deferred->bytes += work->size;
    return work;
}

void deferred_add_launch(struct process *process, struct operation *operation, const struct launch_record *launch,
                         const struct placement *placement) {
    struct deferred *deferred = &process->deferred;
    size_t guesses_size = process->accesses.count * sizeof(struct access);
    struct deferred_work *work = append(deferred, operation, placement->step->clock, launch->head.size + guesses_size);
    struct access *guesses = (struct access *)((char *)(work + 1) + launch->head.size);
    work->launch = memcpy(work + 1, launch, launch->head.size);
    work->guesses.items = guesses;
    work->uncertain = placement->uncertain;
    operation->clock = clock_copy(placement->step->clock);
    ARRAY_EACH (guess, process->accesses) {
        guess->provisional = true;
        guesses[work->guesses.count++] = *guess;
        allocation_keep(guess->allocation);
        allocation_keep(guess->block);
        work->reaches_host |= allocation_is_host_visible(guess->allocation);
    }
    deferred->reaching_host += work->reaches_host;
    DL_APPEND2(deferred->launches, work, prev_launch, next_launch);
    tidy(process);
}

void deferred_add_follower(struct process *process, struct operation *operation, const struct clock *clock) {
    append(&process->deferred, operation, clock, 0);
    tidy(process);
}

// Going back from the newest launch, which NULL gives, to NULL after the oldest.
static struct deferred_work *launch_before(const struct deferred *deferred, const struct deferred_work *work) {
    return work == deferred->launches ? NULL : (work ? work : deferred->launches)->prev_launch;
}

bool deferred_has_launch_beside(const struct process *process, const struct clock *clock) {
    const struct deferred_work *newest = launch_before(&process->deferred, NULL);
    return newest && process_is_beside(process, &newest->operation->timestamp, clock, GRADE_GUARANTEED);
}

// Which launches the work in hand needs emulated.
struct meeting {
    const struct clock *clock;
    enum grade enough;
    const struct allocation *allocation; // if only those that may use it
    const struct epoch *overlapped;      // and these too, although the clock covers them
    size_t overlapped_count;
    bool is_work; // of the GPU, and with accesses
};

// A kernel needs no pointer to use a variable, and virtual memory may run on from one mapping into the next.
// Any launch that can write the host's memory may also have told the host that earlier work is over.
static bool may_bear_on(const struct deferred_work *work, const struct allocation *allocation) {
    ARRAY_EACH (guess, work->guesses)
        if (guess->allocation->backing == allocation->backing ||
            (guess->allocation->kind == MEMORY_VIRTUAL && allocation->kind == MEMORY_VIRTUAL && !guess->block))
            return true;
    return allocation->name || work->reaches_host;
}

static bool is_met(const struct process *process, const struct meeting *meeting, const struct deferred_work *work) {
    const struct timestamp *timestamp = &work->operation->timestamp;
    for (size_t i = 0; i < meeting->overlapped_count; i++)
        if (meeting->overlapped[i].tick == timestamp->own.tick)
            return process_known(process, timestamp) < meeting->enough;
    return process_is_beside(process, timestamp, meeting->clock, meeting->enough) &&
           (!meeting->allocation || may_bear_on(work, meeting->allocation));
}

// What follows one launch follows all before it, so only the queue's end is looked at.
static struct deferred_work *first_met(const struct process *process, const struct meeting *meeting) {
    uint64_t first_overlapped = UINT64_MAX;
    for (size_t i = 0; i < meeting->overlapped_count; i++)
        if (meeting->overlapped[i].tick < first_overlapped)
            first_overlapped = meeting->overlapped[i].tick;
    struct deferred_work *first = NULL;
    for (struct deferred_work *work = NULL; (work = launch_before(&process->deferred, work));) {
        const struct timestamp *timestamp = &work->operation->timestamp;
        if (timestamp->own.tick < first_overlapped &&
            !process_is_beside(process, timestamp, meeting->clock, meeting->enough))
            break;
        first = is_met(process, meeting, work) ? work : first;
    }
    return first;
}

static void follow_spins(struct open_waits *waits, const struct deferred_work *work, uint64_t spins) {
    uint64_t followed = 0;
    OPEN_WAIT_EACH (wait, waits, spins & waits->live)
        followed |= clock_covers(&work->clock, &wait->timestamp) ? open_wait_bit(wait) : 0;
    if (followed)
        followers_extend(&waits->followers, work->operation, followed);
}

// If a launch turns out to spin on memory, the work that followed it is behind that wait.
static void meet(struct process *process, const struct meeting *meeting) {
    uint64_t spins = 0;
    for (struct deferred_work *work = first_met(process, meeting); work; work = work->next) {
        follow_spins(&process->waits, work, spins);
        if (!work->launch || !is_met(process, meeting, work))
            continue;
        bool may_be_running = process_known(process, &work->operation->timestamp) < GRADE_PRACTICAL;
        spins |= revise_deferred(process, work, meeting->is_work && may_be_running);
        end_deferral(&process->deferred, work);
    }
    drop_leading_followers(&process->deferred);
}

static void meet_dropped(struct process *process, const struct clock *clock) {
    struct deferred *deferred = &process->deferred;
    if (deferred->dropped && process_known(process, &deferred->last_dropped) >= GRADE_PRACTICAL)
        deferred->dropped = 0;
    if (!deferred->dropped || clock_covers(clock, &deferred->last_dropped))
        return;
    struct blind_spot *spot =
        coverage_blind_spot(process->coverage, (struct blind_spot_cause){BLIND_SPOT_KERNEL_NOT_UNDERSTOOD,
                                                                         .detail = "too many launches were pending"});
    spot->count += deferred->dropped;
    spot->exposed += deferred->dropped;
    process->coverage->unknown_unordered += deferred->dropped;
    deferred->dropped = 0;
}

void deferred_meet_work(struct process *process, const struct operation *operation, const struct order_step *step) {
    struct meeting meeting = {step->clock, GRADE_GUARANTEED, .overlapped = step->overlapped};
    ARRAY_EACH (access, process->accesses) {
        if (access->out_of_order)
            meeting.clock = &nothing;
        if (access->before_dependency_wait)
            meeting.overlapped_count = step->overlapped_count;
    }
    bool is_transfer = operation->kind == OPERATION_COPY || operation->kind == OPERATION_FILL;
    if (is_transfer && process_is_librarys_stream(process, step->stream->stack)) {
        ARRAY_EACH (access, process->accesses)
            deferred_meet_use(process, access->allocation, meeting.clock, GRADE_GUARANTEED);
        return;
    }
    meeting.is_work = process->accesses.count || operation->ranges_unknown;
    if (meeting.is_work)
        meet_dropped(process, meeting.clock);
    if (meeting.is_work || operation->kind == OPERATION_ALLOC || operation->kind == OPERATION_FREE)
        meet(process, &meeting);
}

// The history knows of most launches that do not bear on it without a walk through the queue.
void deferred_meet_use(struct process *process, const struct allocation *allocation, const struct clock *clock,
                       enum grade enough) {
    if (process->deferred.reaching_host || allocation->name || allocation->kind == MEMORY_VIRTUAL ||
        (allocation->kind != MEMORY_UNSEEN &&
         history_has_user_beside(process->model->history, allocation->backing, clock)))
        meet(process, &(struct meeting){clock, enough, .allocation = allocation});
}

void deferred_meet_foreign_wait(struct process *process, const struct clock *clock) {
    meet(process, &(struct meeting){clock, .enough = GRADE_PRACTICAL});
}

void deferred_meet_conflicts(struct process *process, const struct conflict *conflicts, size_t count) {
    for (const struct conflict *conflict = conflicts; conflict < conflicts + count; conflict++)
        if (conflict->certainty == CERTAINTY_EXACT && conflict->known == GRADE_NONE)
            meet(process, &(struct meeting){&nothing, .enough = GRADE_PRACTICAL});
}

bool deferred_is_consistent(const struct deferred *deferred) {
    const struct deferred_work *next_launch = deferred->launches;
    size_t bytes = 0, reaching_host = 0;
    bool good = deferred->work == deferred->launches;
    for (const struct deferred_work *work = deferred->work; work; work = work->next) {
        bytes += work->size;
        if (!work->launch)
            continue;
        good &= work == next_launch && !work->operation->emulated;
        next_launch = work->next_launch;
        reaching_host += work->reaches_host;
    }
    return good && !next_launch && bytes == deferred->bytes && reaching_host == deferred->reaching_host;
}

void deferred_free(struct deferred *deferred) {
    while (deferred->launches)
        end_deferral(deferred, deferred->launches);
    drop_leading_followers(deferred);
}
