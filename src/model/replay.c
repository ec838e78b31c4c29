// The work of a graph's launch: its nodes, its memory, and the graphs that its kernels may launch.
#include "model/graphs.h"
#include "model/lifetimes.h"
#include "model/revision.h"
#include "model/work.h"
#include "trace/schema.h"

struct replay {
    struct process *process;
    const struct exec *exec;
    struct placement placement; // of the node in hand; before and after the nodes, of the launch
    struct noted_launch launch;
    ARRAY(const struct exec *) targets; // that its kernels were handed, and so may launch
    bool may_tail_launch;
    const char *unseen_pool;
};

static const struct memory_record *alloc_record_of(const struct exec_node *node) {
    const struct record *work = exec_node_first_work(node);
    return work && work->type == RECORD_STREAM_ALLOC ? (const struct memory_record *)work : NULL;
}

// What an earlier launch of this executable allocated at that node, if it is still unfreed.
static struct allocation *leftover_of(struct process *process, const struct exec *exec, const struct exec_node *node) {
    const struct memory_record *record = alloc_record_of(node);
    struct allocation *allocation = record ? space_at(process->space, record->address) : NULL;
    return allocation && allocation->birth && allocation->birth->run->exec == exec->serial ? allocation : NULL;
}

static void explain_refusal(struct process *process, const struct exec *exec, const struct call *call) {
    for (size_t i = 0; i < exec->node_count && !(exec->flags & EXEC_AUTO_FREE); i++) {
        const struct allocation *leftover = leftover_of(process, exec, &exec->nodes[i]);
        if (leftover) {
            process_report_hazard(process, (struct graph_hazard){HAZARD_UNFREED_MEMORY,
                                                                 launches_of(exec)->by_host.by,
                                                                 {.call = *call},
                                                                 .allocation = leftover});
            return;
        }
    }
}

static void free_leftovers(struct replay *replay) {
    struct process *process = replay->process;
    for (size_t i = 0; i < replay->exec->node_count; i++) {
        struct allocation *leftover = leftover_of(process, replay->exec, &replay->exec->nodes[i]);
        if (!leftover)
            continue;
        struct operation *death = operation_create(OPERATION_FREE, &replay->launch.by.call);
        work_place(process, death, &replay->placement);
        lifetimes_end(process, leftover, death, order_launch_start(process->order));
        operation_release(death);
    }
}

// Virtual memory that is mapped again is what the program meant.
static bool is_stale(struct process *process, const struct allocation *allocation) {
    if (!allocation->death || !allocation->death->call.name)
        return false;
    const struct allocation *successor = space_at(process->space, allocation_address(allocation));
    return !(allocation->kind == MEMORY_VIRTUAL && successor && successor->kind == MEMORY_VIRTUAL);
}

// A measurement can prove or disprove that the node still goes to the freed memory. Returns false if it does not.
static bool settle_stale_use(const struct accesses_record *measured, struct byte_range freed, struct access *use) {
    struct access touch;
    if (use->certainty == CERTAINTY_EXACT || use->allocation->name)
        return true;
    enum overlap overlap = measured_touches(measured, freed, &touch);
    if (overlap == OVERLAP_CERTAIN) {
        touch.region.start = allocation_position_of(use->allocation, touch.region.start);
        touch.allocation = use->allocation;
        touch.argument = use->argument;
        *use = touch;
    }
    return overlap != OVERLAP_NONE || !measured_is_complete(measured);
}

static bool may_use_stale(struct process *process, const struct exec_node *node, struct byte_range freed,
                          struct access *use) {
    const struct accesses_record *measured = process->measured.chosen;
    if (measured && !settle_stale_use(measured, freed, use))
        return false;
    return (measured && measured_is_complete(measured)) ||
           revise_stale_use(process, exec_node_first_work(node), freed, use);
}

static bool report_stale_uses(struct process *process, const struct exec_node *made,
                              const struct placement *placement) {
    const struct node_uses *node = (const struct node_uses *)made->work->attachment;
    bool any = false;
    ARRAY_EACH (use, node->uses) {
        struct allocation *freed = pools_is_stale(process, &use->access)       ? use->access.block
                                   : is_stale(process, use->access.allocation) ? use->access.allocation
                                                                               : NULL;
        if (!freed)
            continue;
        struct access access = use->access;
        if (!may_use_stale(process, made, freed->mapping.range, &access))
            continue;
        struct operation *user = operation_create(use->operation->kind, &use->operation->call);
        user->kernel = use->operation->kernel;
        work_place(process, user, placement);
        struct conflict conflict = {.kind = CONFLICT_STALE,
                                    .earlier.operation = freed->death,
                                    .later = {user, access},
                                    .allocation = freed,
                                    .shared = access.region.start,
                                    .certainty = placement->uncertain ? CERTAINTY_GUESS : access.certainty};
        process_report_conflict(process, &conflict, placement->step->clock);
        operation_release(user);
        any |= access.certainty == CERTAINTY_EXACT;
    }
    return any;
}

// The graph's memory has its addresses from the start. Until its node has run it exists with a birth that nothing
// follows, so that a node which uses it too soon is seen to. A later life at the same address waits for its turn.
static void reserve_memory(struct replay *replay) {
    struct process *process = replay->process;
    for (size_t i = 0; i < replay->exec->scheduled_count; i++) {
        const struct memory_record *record = alloc_record_of(&replay->exec->nodes[replay->exec->schedule[i]]);
        if (!record || space_at(process->space, record->address))
            continue;
        struct operation *birth = operation_create(OPERATION_ALLOC, &record->call);
        work_place(process, birth, &replay->placement);
        lifetimes_run(process, record, birth, order_launch_start(process->order));
        operation_release(birth);
    }
}

static void note_targets(struct replay *replay, const struct launch_record *launch) {
    struct process *process = replay->process;
    for (size_t offset = 0; offset < launch->count; offset += sizeof(uint64_t)) {
        const struct exec *target = order_exec(process->order, launch_word(launch, offset));
        if (target && target->flags & EXEC_DEVICE_LAUNCH) {
            ARRAY_PUSH(replay->targets, target);
            replay->may_tail_launch |= !kernels_find(&process->kernels, launch->kernel)->never_tail_launches;
        }
    }
}

static void run_node(struct replay *replay, const struct exec_node *node) {
    struct process *process = replay->process;
    if (node->disabled || node->flags & NODE_NO_WORK)
        return;
    if (!exec_node_first_work(node)) {
        process_blind_spot(process, BLIND_SPOT_UNMODELLED_NODE);
        tables_forget_all(process);
        return;
    }
    if (report_stale_uses(process, node, &replay->placement))
        return;
    const struct node_uses *uses = (const struct node_uses *)node->work->attachment;
    replay->unseen_pool = replay->unseen_pool ? replay->unseen_pool : uses->unseen_pool;
    replay->placement.needs_code =
        process->pools.used_by_graphs && pools_may_overwrite(process, uses, replay->exec->serial);
    NODE_WORK_EACH (work, node->work->record) {
        order_run_node_work(process->order, work);
        if (work->type == RECORD_LAUNCH && process->device_launchable_graphs)
            note_targets(replay, (const struct launch_record *)work);
        work_run(process, work, &replay->placement);
    }
}

static void run_nodes(struct replay *replay) {
    struct process *process = replay->process;
    for (size_t i = 0; i < replay->exec->scheduled_count; i++) {
        const struct exec_node *node = &replay->exec->nodes[replay->exec->schedule[i]];
        order_enter_node(process->order, replay->exec->schedule[i]);
        replay->placement.uncertain = node->flags & NODE_CONDITIONAL;
        measurements_choose(&process->measured, &replay->launch.by.call, node->handle);
        run_node(replay, node);
    }
    order_leave_nodes(process->order);
    process->measured.chosen = NULL;
}

static bool may_be_running(const struct replay *replay, const struct noted_launch *launch) {
    return launch->by.call.name && process_known(replay->process, &launch->timestamp) < GRADE_PRACTICAL;
}

static bool is_beside(const struct replay *replay, const struct noted_launch *launch) {
    return may_be_running(replay, launch) && !clock_covers(replay->placement.step->clock, &launch->timestamp);
}

// A launch from the device makes no callback. The target's work is folded into the end of this launch, as a guess.
static void run_targets(struct replay *replay) {
    replay->placement.uncertain = true;
    for (size_t i = 0; i < replay->targets.count; i++) {
        const struct exec *target = replay->targets.items[i];
        struct exec_launches *launches = launches_of(target);
        if (launches->launcher.timestamp.own.tick == replay->launch.timestamp.own.tick)
            continue;
        launches->launcher = replay->launch;
        clock_assign(&launches->launcher_clock, replay->placement.step->clock);
        if (target == replay->exec)
            continue;
        if (is_beside(replay, &launches->by_host)) {
            process_report_hazard(replay->process,
                                  (struct graph_hazard){HAZARD_LAUNCH_BESIDE_LAUNCHER, launches->by_host.by,
                                                        replay->launch.by, .launcher_is_later = true});
            continue;
        }
        for (size_t at = 0; at < target->scheduled_count; at++)
            run_node(replay, &target->nodes[target->schedule[at]]);
    }
}

static void run_launch(struct replay *replay) {
    struct process *process = replay->process;
    struct exec_launches *launches = launches_of(replay->exec);
    // The two runs would race on every buffer; that is this one finding.
    if (is_beside(replay, &launches->launcher)) {
        process_report_hazard(process, (struct graph_hazard){HAZARD_LAUNCH_BESIDE_LAUNCHER, launches->launcher.by,
                                                             .later = replay->launch.by});
        order_launch_follows(process->order, &launches->launcher_clock);
    }
    if (replay->exec->flags & EXEC_AUTO_FREE)
        free_leftovers(replay);
    reserve_memory(replay);
    run_nodes(replay);
    if (replay->may_tail_launch && may_be_running(replay, &launches->by_host))
        process_report_hazard(
            process, (struct graph_hazard){HAZARD_TAIL_RELAUNCH, launches->by_host.by, .later = replay->launch.by});
    run_targets(replay);
    launches->by_host = replay->launch;
    if (replay->unseen_pool)
        coverage_blind_spot(process->coverage,
                            (struct blind_spot_cause){BLIND_SPOT_UNSEEN_POOL, .detail = replay->unseen_pool})
            ->count++;
}

void graphs_launch(struct process *process, const struct pair_record *record, const struct order_step *step) {
    if (!step->stream) {
        if (step->exec)
            explain_refusal(process, step->exec, &record->call);
        return;
    }
    process->coverage->graph_launches++;
    if (!step->exec) {
        process_blind_spot(process, BLIND_SPOT_UNKNOWN_GRAPH);
        tables_forget_all(process);
        return;
    }
    struct replay replay = {.process = process,
                            .exec = step->exec,
                            .placement = {step, .run = graph_run_create(&record->call, step->exec)},
                            .launch = {{record->call, *step->stream}, step->timestamp}};
    run_launch(&replay);
    graph_run_release(replay.placement.run);
    ARRAY_FREE(replay.targets);
}
