#include "model/revision.h"

#include "model/lifetimes.h"
#include "model/work.h"

// No guess is made of most such pointers, since they may be padding.
static bool points_at_freed_memory(const struct process *process, const struct kernel *kernel,
                                   const struct launch_record *launch) {
    ARRAY_EACH (word, kernel->words) {
        uint64_t value = launch_word(launch, word->offset);
        const struct allocation *dead = value >= LOWEST_POINTER ? space_dead_at(process->space, value) : NULL;
        if (dead && dead->death->call.name)
            return true;
    }
    return false;
}

// Which wait a kernel ends, and which flag it overwrites, is settled as it is launched.
static bool has_flags_in_use(const struct process *process) {
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        if (!open_wait_is_on_event(wait) && wait->kind != OPEN_SPIN)
            return true;
    return process->model->flags.writes;
}

static bool is_contested(const struct process *process, const struct allocation *allocation,
                         const struct clock *clock) {
    return allocation_is_shared(allocation) || lifetimes_is_outside(process, allocation, clock) ||
           history_has_user_beside(process->model->history, allocation->backing, clock);
}

bool revision_is_due(struct process *process, const struct launch_record *launch,
                     const struct launch_knowledge *knowledge, const struct order_step *step) {
    if (step->overlapped_count || knowledge->signals || knowledge->signals_host || process->host.lasting ||
        process->model->threads_apart || has_flags_in_use(process) ||
        (process->tables.count && tables_are_in_reach(process)) ||
        (process->pools.used_by_graphs && pools_may_meet_overwrite(process)) ||
        deferred_has_launch_beside(process, step->clock) || concurrency_has_work_beside(process, step->clock))
        return true;
    ARRAY_EACH (guess, process->accesses)
        if (guess->signals || is_contested(process, guess->allocation, step->clock))
            return true;
    return points_at_freed_memory(process, kernels_find(&process->kernels, launch->kernel), launch);
}

// PTX for another architecture still knows the lines.
static void borrow_lines(access_list *accesses, const struct access *guesses, size_t count) {
    ARRAY_EACH (access, *accesses) {
        for (const struct access *guess = guesses; guess < guesses + count && !access->file; guess++) {
            if (guess->file && guess->allocation == access->allocation && guess->mode == access->mode &&
                region_overlap(&guess->region, &access->region, NULL) != OVERLAP_NONE) {
                access->file = guess->file;
                access->line = guess->line;
            }
        }
    }
}

static void swap_accesses(struct process *process) {
    access_list set_aside = process->accesses;
    process->accesses = process->set_aside;
    process->set_aside = set_aside;
}

void revise_in_hand(struct process *process, const struct launch_record *launch, struct operation *operation,
                    uint32_t module_copy, struct launch_knowledge *knowledge) {
    swap_accesses(process);
    operation->emulated = kernels_emulate(process, launch, module_copy, NULL, knowledge);
    if (operation->emulated)
        borrow_lines(&process->accesses, process->set_aside.items, process->set_aside.count);
    else
        swap_accesses(process);
    operation_take_knowledge(operation, knowledge);
}

// Freed host memory leaves no trace in the address space, so only the guesses tell of it.
static bool has_changed_hands(const struct deferred_work *work, const struct allocation *allocation, uint64_t address) {
    const struct operation *operation = work->operation;
    uint64_t launched = (operation->run->number ? &operation->run->call : &operation->call)->ended;
    const struct allocation *former = former_allocation_at(&work->guesses, address);
    return allocation->death || (former && former->death) || allocation->call.ended > launched ||
           (allocation->birth && allocation->birth->timestamp.own.tick > operation->timestamp.own.tick);
}

// Its addresses have just been resolved, and may have come to mean other memory since it was launched.
static void restore_circumstances(access_list *accesses, const struct deferred_work *work) {
    size_t kept = 0;
    ARRAY_EACH (access, *accesses) {
        uint64_t start = allocation_address_of(access->allocation, access->region.start);
        uint64_t end = allocation_address_of(access->allocation, region_end(&access->region));
        if (has_changed_hands(work, access->allocation, start))
            continue;
        access->block = former_block_holding(&work->guesses, (struct byte_range){start, end});
        if (work->uncertain)
            access->certainty = CERTAINTY_GUESS;
        accesses->items[kept++] = *access;
    }
    accesses->count = kept;
}

static uint64_t open_spins(struct process *process, struct operation *operation) {
    struct order_step step = {&operation->stream, .clock = &operation->clock, .timestamp = operation->timestamp};
    uint64_t opened = process->waits.followers.waits_opened, spins = 0;
    ARRAY_EACH (access, process->accesses)
        if (access->polls)
            open_waits_note_memory_wait(process, &operation->call, access, NULL, &step);
    OPEN_WAIT_EACH (wait, &process->waits, process->waits.live)
        spins |= wait->number > opened ? open_wait_bit(wait) : 0;
    if (spins)
        followers_extend(&process->waits.followers, operation, spins);
    return spins;
}

static void note_signals(struct process *process, const struct operation *operation,
                         const struct launch_knowledge *knowledge) {
    bool signals = knowledge->signals || knowledge->missed;
    ARRAY_EACH (access, process->accesses)
        signals |= access->signals && access->mode != ACCESS_READ;
    if (signals)
        open_waits_note_late_signal(&process->waits, operation);
    if (knowledge->signals_host)
        work_tell_host(process, operation, &operation->clock);
}

static void count(struct process *process, const struct operation *operation, const struct launch_knowledge *knowledge,
                  bool is_beside_work) {
    process->coverage->kernels_known += knowledge->exact;
    if (knowledge->missed) {
        knowledge->missed->count++;
        knowledge->missed->exposed++; // a launch is revised only once something could race with it
    }
    process->coverage->unknown_unordered += is_beside_work && !knowledge->exact;
    if (is_beside_work && knowledge->missed)
        process->observer->kernel_unordered(process->observer, operation->kernel);
}

uint64_t revise_deferred(struct process *process, const struct deferred_work *work, bool is_beside_work) {
    struct operation *operation = work->operation;
    struct launch_knowledge knowledge = {0};
    swap_accesses(process);
    operation->emulated =
        kernels_emulate(process, work->launch, operation->stream.module_copy, &work->guesses, &knowledge);
    operation_take_knowledge(operation, &knowledge);
    restore_circumstances(&process->accesses, work);
    borrow_lines(&process->accesses, work->guesses.items, work->guesses.count);
    uint64_t spins = open_spins(process, operation);
    history_add_late(process->model->history, operation, &process->accesses);
    note_signals(process, operation, &knowledge);
    count(process, operation, &knowledge, is_beside_work);
    swap_accesses(process);
    return spins;
}

static bool hides_use_of(const struct kernel_footprint *footprint, const struct launch_record *launch,
                         struct byte_range range) {
    ARRAY_EACH (offset, footprint->opaque_arguments)
        if (launch_word(launch, *offset) - range.start < range.end - range.start)
            return true;
    return false;
}

bool revise_stale_use(struct process *process, const struct record *work, struct byte_range range, struct access *use) {
    const struct launch_record *launch = (const struct launch_record *)work;
    struct kernel *kernel = work->type == RECORD_LAUNCH ? kernels_find(&process->kernels, launch->kernel) : NULL;
    struct region freed = region_of_range(range.start, range.end - range.start);
    if (!kernel || !kernel->code || use->certainty == CERTAINTY_EXACT || use->allocation->name || !freed.width)
        return true;
    const char *why_not;
    const struct kernel_footprint *footprint =
        emulation_footprint(process, kernel, launch, &(struct former_accesses){use, 1}, NULL, &why_not);
    if (!footprint)
        return true;
    bool may_use = footprint->descriptors.count || hides_use_of(footprint, launch, range);
    ARRAY_EACH (found, footprint->accesses) {
        struct region region = found->extent == EXTENT_OPEN ? region_of_range(found->region.start, 1) : found->region;
        uint64_t shared;
        enum overlap overlap = found->variable ? OVERLAP_NONE : region_overlap(&freed, &region, &shared);
        may_use |= overlap != OVERLAP_NONE;
        if (overlap == OVERLAP_CERTAIN && found->extent == EXTENT_TIGHT) {
            *use = (struct access){region_of_range(allocation_position_of(use->allocation, shared), 1),
                                   use->allocation,
                                   .argument = (int16_t)found->argument,
                                   .mode = (uint8_t)found->mode,
                                   .evidence = EVIDENCE_SASS,
                                   .certainty = CERTAINTY_EXACT};
            break;
        }
    }
    return may_use;
}
