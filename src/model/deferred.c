#include <utlist.h>

#include "model/work.h"

enum { DEFERRED_BYTES_MAX = 32 << 20 };

static void end_deferral(struct deferred *deferred, struct deferred_work *work) {
    DL_DELETE2(deferred->launches, work, prev_launch, next_launch);
    deferred->reaching_host -= work->reaches_host;
    for (size_t i = 0; i < work->guess_count; i++) {
        allocation_release(work->guesses[i].allocation);
        allocation_release(work->guesses[i].block);
    }
    work->launch = NULL;
}

static void drop_leading_followers(struct deferred *deferred) {
    for (struct deferred_work *oldest; (oldest = deferred->work) && !oldest->launch; free(oldest)) {
        DL_DELETE(deferred->work, oldest);
        deferred->bytes -= oldest->size;
        operation_release(oldest->operation);
    }
}

static bool is_pending(const struct process *process, const struct timestamp *timestamp) {
    return process_known(process, timestamp) < GRADE_PRACTICAL;
}

static bool is_beside(const struct process *process, const struct timestamp *timestamp, const struct clock *clock) {
    return !clock_covers(clock, timestamp) && is_pending(process, timestamp);
}

static void tidy(struct process *process) {
    struct deferred *deferred = &process->deferred;
    for (struct deferred_work *oldest; (oldest = deferred->launches); drop_leading_followers(deferred)) {
        bool pending = is_pending(process, &oldest->operation->timestamp);
        if (pending && deferred->bytes <= DEFERRED_BYTES_MAX)
            return;
        deferred->dropped = pending ? deferred->dropped + 1 : 0;
        deferred->last_dropped = oldest->operation->timestamp;
        end_deferral(deferred, oldest);
    }
}

static struct deferred_work *append(struct deferred *deferred, struct operation *operation, size_t more) {
    struct deferred_work *work = alloc_resize(NULL, sizeof *work + more);
    *work = (struct deferred_work){operation_keep(operation), .size = sizeof *work + sizeof *operation + more};
    DL_APPEND(deferred->work, work);
    deferred->bytes += work->size;
    return work;
}

void deferred_add_launch(struct process *process, struct operation *operation, const struct launch_record *launch,
                         bool uncertain) {
    struct deferred *deferred = &process->deferred;
    size_t guesses_size = process->accesses.count * sizeof(struct access);
    struct deferred_work *work = append(deferred, operation, launch->head.size + guesses_size);
    struct access *guesses = (struct access *)((char *)(work + 1) + launch->head.size);
    work->launch = memcpy(work + 1, launch, launch->head.size);
    work->guesses = guesses;
    work->uncertain = uncertain;
    ARRAY_EACH (guess, process->accesses) {
        guess->provisional = true;
        guesses[work->guess_count++] = *guess;
        allocation_keep(guess->allocation);
        allocation_keep(guess->block);
        work->reaches_host |= allocation_is_host_visible(guess->allocation);
    }
    deferred->reaching_host += work->reaches_host;
    DL_APPEND2(deferred->launches, work, prev_launch, next_launch);
    tidy(process);
}

void deferred_add_follower(struct process *process, struct operation *operation) {
    append(&process->deferred, operation, 0);
    tidy(process);
}

// If it turns out to spin on memory, all that came after it is behind that wait.
static void emulate(struct process *process, struct deferred_work *work, bool is_beside_work) {
    uint64_t opened = process->waits.followers.waits_opened, new_waits = 0;
    work_revise(process, work, is_beside_work);
    end_deferral(&process->deferred, work);
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        new_waits |= wait->number > opened ? open_wait_bit(wait) : 0;
    for (; work && new_waits; work = work->next)
        followers_extend(&process->waits.followers, work->operation, new_waits);
}

// The oldest of the launches at the queue's end that the clock does not cover, or NULL.
static struct deferred_work *first_beside(const struct process *process, const struct clock *clock) {
    struct deferred_work *oldest = process->deferred.launches, *first = NULL;
    for (struct deferred_work *work = oldest ? oldest->prev_launch : NULL;
         first != oldest && is_beside(process, &work->operation->timestamp, clock); work = work->prev_launch)
        first = work;
    return first;
}

static void meet_dropped(struct process *process, const struct clock *clock) {
    struct deferred *deferred = &process->deferred;
    if (!deferred->dropped || !is_beside(process, &deferred->last_dropped, clock))
        return;
    coverage_blind_spot(process->coverage, (struct blind_spot_cause){BLIND_SPOT_KERNEL_NOT_UNDERSTOOD,
                                                                     .detail = "too many launches were pending"})
        ->count += deferred->dropped;
    process->coverage->unknown_unordered += deferred->dropped;
    deferred->dropped = 0;
}

static bool may_start_early(const access_list *accesses, const struct order_step *step) {
    ARRAY_EACH (access, *accesses)
        if (access->out_of_order || (access->before_dependency_wait && step->overlapped_count))
            return true;
    return false;
}

static bool is_overlapped(const struct deferred_work *work, const struct order_step *step) {
    for (size_t i = 0; i < step->overlapped_count; i++)
        if (step->overlapped[i].tick == work->operation->timestamp.own.tick)
            return true;
    return !step->overlapped_count;
}

void deferred_meet_work(struct process *process, const struct operation *operation, const struct order_step *step) {
    static const struct clock nothing;
    bool starts_early = may_start_early(&process->accesses, step);
    struct deferred_work *work = first_beside(process, step->clock), *next;
    if (work && !starts_early && operation->kind != OPERATION_KERNEL &&
        process_is_librarys_stream(process, operation->stream.stack))
        return;
    meet_dropped(process, step->clock);
    for (work = starts_early ? first_beside(process, &nothing) : work; work; work = next) {
        next = work->next_launch;
        if (!clock_covers(step->clock, &work->operation->timestamp) || is_overlapped(work, step))
            emulate(process, work, true);
    }
    drop_leading_followers(&process->deferred);
}

static bool may_use(const struct deferred_work *work, const struct allocation *allocation) {
    for (size_t i = 0; i < work->guess_count; i++)
        if (work->guesses[i].allocation->backing == allocation->backing)
            return true;
    return false;
}

// Any launch that can write the host's memory may also have told the host that earlier work is over.
void deferred_meet_use(struct process *process, const struct allocation *allocation, const struct clock *clock) {
    bool by_host = allocation_is_host_visible(allocation);
    if (allocation->kind == MEMORY_UNSEEN || (by_host && !process->deferred.reaching_host))
        return;
    for (struct deferred_work *work = first_beside(process, clock), *next; work; work = next) {
        next = work->next_launch;
        if (by_host ? work->reaches_host : may_use(work, allocation))
            emulate(process, work, false);
    }
    drop_leading_followers(&process->deferred);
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
