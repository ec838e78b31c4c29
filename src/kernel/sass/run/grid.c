#include "kernel/sass/run/grid.h"

#include "kernel/sass/run/paths.h"

enum { WARP_SIZE = 32, WAITING_MAX = 1024, SAMPLED_BLOCKS = 256 };

struct run {
    struct machine *machine;
    struct threads *waiting; // the latest first, so that few wait
    size_t waiting_count;
    double finished; // threads
    bool dropped_some;
};

static void move_along(struct machine *machine, struct threads *threads, enum axis axis, uint32_t distance) {
    for (uint32_t i = 0; i < machine->program->slot_count + threads->stack_words; i++)
        threads->values[i].affine.first += threads->values[i].affine.slopes[axis] * distance;
    threads->first_lane += axis == AXIS_LANE ? distance : 0;
    box_set_count(&threads->box, axis, threads->box.counts[axis] - distance);
}

// The threads that the box has lost go on later, from this step.
static void set_aside_the_rest(struct run *run, struct threads *threads) {
    struct thread_box *kept = &run->machine->algebra.box;
    for (int axis = AXES - 1; axis >= 0; axis--) {
        if (kept->counts[axis] == threads->box.counts[axis])
            continue;
        if (run->waiting_count < WAITING_MAX) {
            struct threads *rest = threads_copy(run->machine, threads);
            move_along(run->machine, rest, (enum axis)axis, kept->counts[axis]);
            rest->next = run->waiting;
            run->waiting = rest;
            run->waiting_count++;
        } else {
            run->dropped_some = true;
        }
        box_set_count(&threads->box, (enum axis)axis, kept->counts[axis]);
    }
    kept->narrowed = false;
}

static void run_to_end(struct run *run, struct threads *threads) {
    struct machine *machine = run->machine;
    machine->algebra.box = threads->box;
    while (threads && threads->block != BLOCK_EXIT && threads->block != BLOCK_TRAP && machine->budget > 0) {
        const struct edge *edge = machine_run_block(machine, threads);
        struct threads *merged = edge || machine->algebra.box.narrowed ? NULL : paths_follow_branch(machine, threads);
        if (machine->algebra.box.narrowed) {
            set_aside_the_rest(run, threads);
        } else if (edge) {
            threads->block = edge->block;
            threads->step = 0;
        } else {
            threads_release(machine, threads);
            threads = merged;
        }
    }
    run->finished += (double)box_threads(&machine->algebra.box);
    threads_release(machine, threads);
}

// A block's x index is split by warps where that is exact, since code so often does the same.
static struct threads *all_threads(struct machine *machine) {
    static const slot indices[AXES] = {0, 0, 1, 2, 3, 4, 5};
    const struct kernel_launch *shape = &machine->launch->shape;
    uint32_t lanes = shape->block[0] % WARP_SIZE ? shape->block[0] : WARP_SIZE;
    const uint32_t counts[AXES] = {lanes,          shape->block[0] / lanes, shape->block[1], shape->block[2],
                                   shape->grid[0], shape->grid[1],          shape->grid[2]};
    struct threads *threads = threads_create(machine);
    for (slot index = 0; index < INDEX_SLOTS; index++)
        threads->values[index] = (struct value){.inputs = index < SLOT_BLOCK - SLOT_THREAD ? THREAD_INPUT : 0};
    for (enum axis axis = 0; axis < AXES; axis++) {
        threads->values[indices[axis]].affine.slopes[axis] = axis == AXIS_WARP ? WARP_SIZE : 1;
        box_set_count(&threads->box, axis, counts[axis]);
    }
    return threads;
}

// Returns whether all ran to their end. It stops early when its pace shows that they will not.
static bool run_box(struct machine *machine, struct threads *threads, int64_t budget, int64_t *spent) {
    struct run run = {.machine = machine};
    double total = (double)box_threads(&threads->box);
    machine->budget = budget;
    run_to_end(&run, threads);
    while (run.waiting) {
        double used = (double)(budget - machine->budget) / (double)budget;
        threads = run.waiting;
        run.waiting = threads->next;
        run.waiting_count--;
        run.dropped_some |= machine->budget <= 0 || (used > 0.25 && run.finished / total < used / 4);
        if (run.dropped_some)
            threads_release(machine, threads);
        else
            run_to_end(&run, threads);
    }
    *spent += budget - machine->budget;
    return !run.dropped_some && machine->budget > 0;
}

// The block that lies this far through the grid, from 0 to 1.
static struct threads *one_block(struct machine *machine, double position, bool only_first_thread) {
    const uint32_t *grid = machine->launch->shape.grid;
    struct threads *threads = all_threads(machine);
    uint64_t last = (uint64_t)grid[0] * grid[1] * grid[2] - 1;
    uint64_t index = position < 1 ? (uint64_t)(position * (double)(last >> 1) * 2) : last;
    for (enum axis axis = 0; axis < AXES; axis++) {
        if (axis >= AXIS_BLOCK_X) {
            move_along(machine, threads, axis, (uint32_t)(index % grid[axis - AXIS_BLOCK_X]));
            index /= grid[axis - AXIS_BLOCK_X];
        }
        if (axis >= AXIS_BLOCK_X || only_first_thread)
            box_set_count(&threads->box, axis, 1);
    }
    return threads;
}

int64_t grid_run(struct machine *machine, int64_t budget) {
    const struct kernel_launch *shape = &machine->launch->shape;
    int64_t spent = 0;
    for (int axis = 0; axis < 3; axis++)
        if (!shape->block[axis] || !shape->grid[axis])
            return 0;
    if (run_box(machine, all_threads(machine), budget, &spent))
        return spent;
    machine->sampled = true;
    run_box(machine, one_block(machine, 1, false), budget / 16, &spent);
    for (int i = 0; i < SAMPLED_BLOCKS; i++)
        run_box(machine, one_block(machine, (double)i / SAMPLED_BLOCKS, true), budget / 8 / SAMPLED_BLOCKS + 1, &spent);
    machine->budget = budget / 2;
    if (!paths_follow_all(machine))
        machine->touches.hidden |= 1U << HIDDEN_PATHS;
    return spent + budget / 2 - machine->budget;
}
