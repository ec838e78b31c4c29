#include "kernel/sass/run/paths.h"

// A loop that data does not end is followed turn by turn. One that it may end is followed until no value changes.
struct search {
    struct machine *machine;
    uint32_t end;
    struct threads *waiting; // by rising rank, one at most for each block
    struct threads *ended;
    struct threads *widest;        // for each start of such a loop, all that has come back to it
    uint32_t widen_from, widen_to; // the ranks of those loops
};

static uint32_t rank_of(const struct search *search, uint32_t block) {
    return search->machine->program->blocks.items[block].rank;
}

// Returns whether `into` changed.
static bool merge(struct machine *machine, struct threads *into, const struct threads *other) {
    const struct program *program = machine->program;
    bool changed = other->may_have_waited > into->may_have_waited || other->stack_words < into->stack_words;
    into->may_have_waited |= other->may_have_waited;
    into->stack_words = other->stack_words < into->stack_words ? other->stack_words : into->stack_words;
    for (uint32_t i = 0; i < program->lasting_slots; i++)
        changed |= value_join(&machine->algebra, &into->values[i], &other->values[i], UINT32_MAX);
    for (uint32_t i = program->slot_count; i < program->slot_count + into->stack_words; i++)
        changed |= value_join(&machine->algebra, &into->values[i], &other->values[i], UINT32_MAX);
    machine->budget -= (program->lasting_slots + into->stack_words) / 2;
    return changed;
}

// Where the block's threads are in a list by rising rank, or would be.
static struct threads **place_in(const struct search *search, struct threads **list, uint32_t block) {
    for (; *list && rank_of(search, (*list)->block) < rank_of(search, block); list = &(*list)->next)
        search->machine->budget--;
    return list;
}

static void put_at(struct machine *machine, struct threads **place, struct threads *threads) {
    if (*place && (*place)->block == threads->block) {
        merge(machine, *place, threads);
        threads_release(machine, threads);
    } else {
        threads->next = *place;
        *place = threads;
    }
}

// Returns what must go round again, or NULL.
static struct threads *widen(struct search *search, struct threads *threads) {
    struct threads **widest = place_in(search, &search->widest, threads->block);
    if (!*widest || (*widest)->block != threads->block) {
        put_at(search->machine, widest, threads_copy(search->machine, threads));
        return threads;
    }
    bool changed = merge(search->machine, *widest, threads);
    threads_release(search->machine, threads);
    return changed ? threads_copy(search->machine, *widest) : NULL;
}

static void take_edge(struct search *search, struct threads *threads, uint32_t to) {
    uint32_t rank = rank_of(search, to);
    bool goes_back = rank <= rank_of(search, threads->block);
    threads->block = to;
    threads->step = 0;
    if (to == BLOCK_EXIT || to == BLOCK_TRAP)
        threads_release(search->machine, threads);
    else if (to == search->end)
        put_at(search->machine, &search->ended, threads);
    else if (!goes_back || rank < search->widen_from || rank >= search->widen_to || (threads = widen(search, threads)))
        put_at(search->machine, place_in(search, &search->waiting, to), threads);
}

static void take_all_edges(struct search *search, const struct threads *threads) {
    const struct program *program = search->machine->program;
    const struct block *block = &program->blocks.items[threads->block];
    if (block->loop_end) {
        search->widen_from = block->loop_start < search->widen_from ? block->loop_start : search->widen_from;
        search->widen_to = block->loop_end > search->widen_to ? block->loop_end : search->widen_to;
    }
    EDGE_EACH (edge, program, block)
        take_edge(search, threads_copy(search->machine, threads), edge->block);
}

static void release_list(struct machine *machine, struct threads *list) {
    for (struct threads *next; list; list = next) {
        next = list->next;
        threads_release(machine, list);
    }
}

// Returns whether every path was followed.
static bool follow(struct search *search) {
    struct machine *machine = search->machine;
    machine->unsure = true;
    while (search->waiting && machine->budget > 0 && !machine->algebra.box.narrowed) {
        struct threads *threads = search->waiting;
        search->waiting = threads->next;
        const struct edge *edge = machine_run_block(machine, threads);
        if (edge) {
            take_edge(search, threads, edge->block);
            continue;
        }
        if (!machine->algebra.box.narrowed)
            take_all_edges(search, threads);
        threads_release(machine, threads);
    }
    machine->unsure = false;
    bool finished = machine->budget > 0 && !machine->algebra.box.narrowed;
    release_list(machine, search->waiting);
    release_list(machine, search->widest);
    return finished;
}

struct threads *paths_follow_branch(struct machine *machine, const struct threads *threads) {
    struct search search = {machine, machine->program->blocks.items[threads->block].meeting, .widen_from = UINT32_MAX};
    take_all_edges(&search, threads);
    if (follow(&search))
        return search.ended;
    threads_release(machine, search.ended);
    return NULL;
}

bool paths_follow_all(struct machine *machine) {
    struct search search = {machine, BLOCK_EXIT, threads_create(machine), .widen_to = UINT32_MAX};
    machine->algebra.box = search.waiting->box;
    return follow(&search);
}
