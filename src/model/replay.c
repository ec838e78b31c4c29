// A graph launch. Its nodes run in the graph's own partial order, on the executable's lanes, after all that the
// stream held before. The launch's point in the stream stands for all of them, so later work carries just that.
#include "model/lifetimes.h"
#include "model/work.h"
#include "trace/schema.h"

struct replay {
    struct process *process;
    struct exec *exec;
    struct placement whole; // of the launch
    struct device_use launch;
    struct clock start;
    ARRAY(struct point) overlapped;
    ARRAY(struct exec *) targets; // that its kernels were handed, and so may launch
    bool may_tail_launch;
};

static const struct memory_record *alloc_record_of(const struct exec_node *node) {
    const struct record *work = node->node && node->node->record->count ? RECORD_ITEMS(node->node->record) : NULL;
    return work && work->type == RECORD_STREAM_ALLOC ? (const struct memory_record *)work : NULL;
}

// What an earlier launch of this executable allocated at that node, if it is still unfreed.
static struct allocation *leftover_of(struct process *process, const struct exec *exec, const struct exec_node *node) {
    const struct memory_record *record = alloc_record_of(node);
    struct allocation *allocation = record ? memory_at(&process->memory, record->address) : NULL;
    return allocation && allocation->birth && allocation->birth->run.exec == exec->serial ? allocation : NULL;
}

static void report(struct process *process, struct graph_hazard hazard) {
    process->observer->graph_hazard(process->observer, &hazard);
}

static void explain_refusal(struct process *process, const struct exec *exec, const struct call *call) {
    ARRAY_EACH (node, exec->nodes) {
        const struct allocation *leftover = leftover_of(process, exec, node);
        if (leftover && !(exec->flags & EXEC_AUTO_FREE)) {
            report(process, (struct graph_hazard){
                                HAZARD_UNFREED_MEMORY, exec->host_launch, {.call = *call}, .allocation = leftover});
            return;
        }
    }
}

static void free_leftovers(struct replay *replay) {
    ARRAY_EACH (node, replay->exec->nodes) {
        struct allocation *leftover = leftover_of(replay->process, replay->exec, node);
        if (!leftover)
            continue;
        struct operation *death = operation_create(OPERATION_FREE, &replay->launch.call);
        work_place(replay->process, death, &replay->whole);
        lifetimes_end(replay->process, leftover, death, &replay->start);
        operation_release(death);
    }
}

// Virtual memory that is mapped again is what the program meant.
static bool is_stale(struct process *process, const struct access *use) {
    const struct allocation *allocation = use->allocation;
    const struct allocation *successor =
        allocation->death ? memory_at(&process->memory, allocation->range.start) : NULL;
    return allocation->death && allocation->death->call.name &&
           !(allocation->kind == MEMORY_VIRTUAL && successor && successor->kind == MEMORY_VIRTUAL);
}

// A measurement can prove or disprove that the node still goes to the freed memory. Returns false if it does not.
static bool settle_stale_use(const struct accesses_record *measured, struct access *use) {
    struct access touch;
    if (!measured || use->certainty == CERTAINTY_EXACT || use->allocation->origin != use->allocation->range.start)
        return true;
    enum overlap overlap = measured_touches(measured, use->allocation->range, &touch);
    if (overlap == OVERLAP_CERTAIN) {
        touch.allocation = use->allocation;
        touch.argument = use->argument;
        *use = touch;
    }
    return overlap != OVERLAP_NONE || !measured_is_complete(measured);
}

static bool report_stale_uses(struct process *process, const struct node *node, const struct placement *placement) {
    bool any = false;
    ARRAY_EACH (use, node->uses) {
        struct access access = use->access;
        if (!is_stale(process, &access) || !settle_stale_use(process->measured.chosen, &access))
            continue;
        struct operation *user = operation_create(use->operation->kind, &use->operation->call);
        struct allocation *allocation = access.allocation;
        user->kernel = use->operation->kernel;
        work_place(process, user, placement);
        struct conflict conflict = {
            CONFLICT_STALE,      {.operation = allocation->death},
            {user, access},      allocation,
            access.region.start, .certainty = placement->uncertain ? CERTAINTY_GUESS : access.certainty};
        process->observer->conflict(process->observer, &conflict);
        operation_release(user);
        any |= access.certainty == CERTAINTY_EXACT;
    }
    return any;
}

// The graph's memory has its addresses from the start. Until its node has run it exists with a birth that nothing
// follows, so that a node which uses it too soon is seen to. A later life at the same address waits for its turn.
static void reserve_memory(struct replay *replay) {
    struct process *process = replay->process;
    ARRAY_EACH (index, replay->exec->schedule) {
        const struct exec_node *node = &replay->exec->nodes.items[*index];
        const struct memory_record *record = alloc_record_of(node);
        if (!record || memory_at(&process->memory, record->address))
            continue;
        struct operation *birth = operation_create(OPERATION_ALLOC, &record->call);
        work_place(process, birth, &replay->whole);
        lifetimes_run(process, record, birth, &replay->start);
        operation_release(birth);
    }
}

static void note_targets(struct replay *replay, const struct launch_record *launch) {
    struct process *process = replay->process;
    for (size_t offset = 0; offset < launch->count; offset += sizeof(uint64_t)) {
        uint64_t word = launch_word(launch, offset);
        struct exec *target = TABLE_FIND(process->graphs.execs, word);
        if (target && target->flags & EXEC_DEVICE_LAUNCH) {
            ARRAY_PUSH(replay->targets, target);
            replay->may_tail_launch |= !kernels_find(&process->kernels, launch->kernel)->never_tail_launches;
        }
    }
}

static void run_event_node(struct replay *replay, const struct pair_record *work, const struct placement *placement) {
    struct process *process = replay->process;
    struct event *event = order_event(&process->order, work->object);
    if (work->head.type == RECORD_EVENT_WAIT) {
        placement_follows(process, placement, &event->snapshot);
        work_note_event_wait(process, &work->call, event, placement);
        return;
    }
    lanes_copy(&process->order.lanes, &event->snapshot, placement->clock);
    event->recorded = true;
    event->call = replay->launch.call;
    event->point = placement->mark.own;
    event->stream = placement->stream->label;
    gaps_note_record(process, event);
}

static void run_work(struct replay *replay, const struct exec_node *node, const struct placement *placement) {
    struct process *process = replay->process;
    if (node->disabled || node->flags & NODE_NO_WORK)
        return;
    if (!node->node || !node->node->record->count) {
        process_blind_spot(process, "graph node that is not modelled");
        return;
    }
    if (report_stale_uses(process, node->node, placement))
        return;
    NODE_WORK_EACH (work, node->node->record) {
        if (work->type == RECORD_EVENT_RECORD || work->type == RECORD_EVENT_WAIT) {
            run_event_node(replay, (const struct pair_record *)work, placement);
            continue;
        }
        if (work->type == RECORD_HOST_FUNCTION)
            order_promise_host_function(&process->order, ((const struct pair_record *)work)->object, placement->clock);
        if (work->type == RECORD_LAUNCH && process->graphs.device_launchable)
            note_targets(replay, (const struct launch_record *)work);
        work_run(process, work, placement);
    }
}

// A programmatic edge lets the node start early only if no full edge leads to the same kernel.
static void gather_clock(struct replay *replay, struct exec_node *node) {
    const struct lanes *lanes = &replay->process->order.lanes;
    const struct exec_node *nodes = replay->exec->nodes.items;
    clock_clear(&node->clock);
    if (!node->edges_in.count)
        lanes_join(lanes, &node->clock, &replay->start);
    ARRAY_EACH (edge, node->edges_in)
        if (edge->kind != SHAPE_PROGRAMMATIC_EDGE)
            lanes_join(lanes, &node->clock, &nodes[edge->from].clock);
    replay->overlapped.count = 0;
    ARRAY_EACH (edge, node->edges_in) {
        if (edge->kind == SHAPE_PROGRAMMATIC_EDGE && !clock_covers(&node->clock, nodes[edge->from].point)) {
            ARRAY_PUSH(replay->overlapped, nodes[edge->from].point);
            lanes_join(lanes, &node->clock, &nodes[edge->from].clock);
        }
    }
}

static void run_nodes(struct replay *replay) {
    struct exec *exec = replay->exec;
    ARRAY_EACH (index, exec->schedule) {
        struct exec_node *node = &exec->nodes.items[*index];
        gather_clock(replay, node);
        node->point = lanes_advance(&replay->process->order.lanes, exec->lanes.items[node->lane]);
        clock_add(&node->clock, node->point);
        struct placement placement = replay->whole;
        placement.mark.own = node->point;
        placement.clock = &node->clock;
        placement.overlapped = replay->overlapped.items;
        placement.overlapped_count = replay->overlapped.count;
        placement.uncertain = node->flags & NODE_CONDITIONAL;
        measurements_choose(&replay->process->measured, &replay->launch.call, node->handle);
        run_work(replay, node, &placement);
    }
    replay->process->measured.chosen = NULL;
}

static bool is_beside(const struct replay *replay, const struct device_use *use) {
    return use->call.name && lanes_known(&replay->process->order.lanes, use->point) < GRADE_PRACTICAL &&
           !clock_covers(&replay->whole.stream->clock, use->point);
}

// A launch from the device makes no callback. The target's work is folded into the end of this launch, as a guess.
static void run_targets(struct replay *replay) {
    struct placement placement = replay->whole;
    placement.uncertain = true;
    for (size_t i = 0; i < replay->targets.count; i++) {
        struct exec *target = replay->targets.items[i];
        if (target->launcher.point.tick == replay->launch.point.tick)
            continue;
        target->launcher = replay->launch;
        if (target == replay->exec)
            continue;
        if (is_beside(replay, &target->host_launch)) {
            report(replay->process, (struct graph_hazard){HAZARD_LAUNCH_BESIDE_LAUNCHER, target->host_launch,
                                                          replay->launch, .launcher_is_later = true});
            continue;
        }
        ARRAY_EACH (index, target->schedule)
            run_work(replay, &target->nodes.items[*index], &placement);
    }
}

static void check_device_launches(struct replay *replay) {
    struct process *process = replay->process;
    const struct exec *exec = replay->exec;
    if (replay->may_tail_launch && exec->host_launch.call.name &&
        lanes_known(&process->order.lanes, exec->host_launch.point) < GRADE_PRACTICAL)
        report(process, (struct graph_hazard){HAZARD_TAIL_RELAUNCH, exec->host_launch, .later = replay->launch});
    run_targets(replay);
}

void graphs_launch(struct process *process, const struct pair_record *record, const struct order_step *step) {
    struct exec *exec = TABLE_FIND(process->graphs.execs, record->object);
    struct lanes *lanes = &process->order.lanes;
    if (!step->stream) {
        if (exec)
            explain_refusal(process, exec, &record->call);
        return;
    }
    process->coverage->graph_launches++;
    if (!exec) {
        process_blind_spot(process, "launch of a graph never seen instantiated");
        return;
    }
    struct replay replay = {
        .process = process,
        .exec = exec,
        .whole = {step->stream,
                  {step->point, step->point},
                  &step->stream->clock,
                  .run = {record->call, exec->serial, exec->graph, ++exec->launches}},
        .launch = {record->call, step->stream->label, step->point},
    };
    // Launches of one executable follow each other, whatever their streams.
    order_stream_follows(&process->order, step->stream, &exec->finished);
    lanes_join(lanes, &replay.start, &process->order.before);
    lanes_join(lanes, &replay.start, &exec->finished);
    // The two runs would race on every buffer; that is this one finding.
    if (is_beside(&replay, &exec->launcher)) {
        report(process, (struct graph_hazard){HAZARD_LAUNCH_BESIDE_LAUNCHER, exec->launcher, .later = replay.launch});
        clock_add(&replay.start, exec->launcher.point);
    }
    if (exec->flags & EXEC_AUTO_FREE)
        free_leftovers(&replay);
    reserve_memory(&replay);
    run_nodes(&replay);
    check_device_launches(&replay);

    exec->host_launch = replay.launch;
    lanes_copy(lanes, &exec->finished, &step->stream->clock);
    clock_free(&replay.start);
    ARRAY_FREE(replay.overlapped);
    ARRAY_FREE(replay.targets);
}
