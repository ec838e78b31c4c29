#include "kernel/sass/lower/flow.h"

typedef ARRAY(uint32_t) block_list;

static block_list *list_neighbours(const struct program *program, bool backwards) {
    block_list *neighbours = alloc_zeroed(program->blocks.count * sizeof *neighbours);
    for (uint32_t from = 0; from < program->blocks.count; from++)
        EDGE_EACH (edge, program, &program->blocks.items[from])
            ARRAY_PUSH(neighbours[backwards ? edge->block : from], backwards ? from : edge->block);
    return neighbours;
}

// Of the blocks that the entry leads to; or, backwards, of those that lead to the exit.
static block_list postorder(const struct program *program, bool backwards) {
    block_list *neighbours = list_neighbours(program, backwards), order = {0}, path = {0};
    bool *seen = alloc_zeroed(program->blocks.count);
    ARRAY_PUSH(path, backwards ? BLOCK_EXIT : BLOCK_ENTRY);
    seen[path.items[0]] = true;
    while (path.count) {
        block_list *unvisited = &neighbours[path.items[path.count - 1]];
        if (!unvisited->count) {
            ARRAY_PUSH(order, path.items[--path.count]);
            continue;
        }
        uint32_t next = unvisited->items[--unvisited->count];
        if (!seen[next])
            ARRAY_PUSH(path, next);
        seen[next] = true;
    }
    for (size_t i = 0; i < program->blocks.count; i++)
        ARRAY_FREE(neighbours[i]);
    free(neighbours);
    free(seen);
    ARRAY_FREE(path);
    return order;
}

static uint32_t nearest_common(const struct block *blocks, uint32_t a, uint32_t b) {
    while (a != b) {
        if (blocks[a].rank < blocks[b].rank)
            a = blocks[a].meeting;
        else
            b = blocks[b].meeting;
    }
    return a;
}

// Cooper, Harvey and Kennedy's dominators, on the reversed graph. Ranks hold its postorder meanwhile.
void flow_find_meetings(struct program *program) {
    struct block *blocks = program->blocks.items;
    block_list order = postorder(program, true);
    ARRAY_EACH (block, program->blocks)
        block->meeting = NO_BLOCK;
    for (uint32_t i = 0; i < order.count; i++)
        blocks[order.items[i]].rank = i;
    blocks[BLOCK_EXIT].meeting = BLOCK_EXIT;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = order.count - 1; i-- > 0;) {
            struct block *block = &blocks[order.items[i]];
            uint32_t meeting = NO_BLOCK;
            EDGE_EACH (edge, program, block)
                if (blocks[edge->block].meeting != NO_BLOCK)
                    meeting = meeting == NO_BLOCK ? edge->block : nearest_common(blocks, meeting, edge->block);
            changed |= block->meeting != meeting;
            block->meeting = meeting;
        }
    }
    ARRAY_EACH (block, program->blocks)
        block->meeting = block->meeting == NO_BLOCK ? BLOCK_EXIT : block->meeting;
    ARRAY_FREE(order);
}

static void find_loop(struct program *program, struct block *branch, struct branch_walk *walk) {
    uint32_t least = UINT32_MAX, most = 0;
    bool returns = false;
    branch_walk_start(walk, program, branch);
    for (uint32_t index; (index = branch_walk_next(walk, program)) != NO_BLOCK;) {
        const struct block *block = &program->blocks.items[index];
        returns |= block == branch;
        least = block->rank < least ? block->rank : least;
        most = block->rank > most ? block->rank : most;
    }
    branch->loop_start = returns ? least : 0;
    branch->loop_end = returns ? most + 1 : 0;
}

void flow_find_loops(struct program *program) {
    block_list order = postorder(program, false);
    struct branch_walk walk = {0};
    for (uint32_t i = 0; i < order.count; i++)
        program->blocks.items[order.items[i]].rank = (uint32_t)order.count - 1 - i;
    ARRAY_EACH (index, order)
        if (program->blocks.items[*index].edge_count > 1)
            find_loop(program, &program->blocks.items[*index], &walk);
    branch_walk_free(&walk);
    ARRAY_FREE(order);
}

static void meet_successors(struct branch_walk *walk, const struct program *program, const struct block *block) {
    EDGE_EACH (edge, program, block) {
        if (edge->block != walk->meeting && walk->seen_in.items[edge->block] != walk->number)
            ARRAY_PUSH(walk->waiting, edge->block);
        walk->seen_in.items[edge->block] = walk->number;
    }
}

void branch_walk_start(struct branch_walk *walk, const struct program *program, const struct block *branch) {
    while (walk->seen_in.count < program->blocks.count)
        ARRAY_PUSH(walk->seen_in, 0);
    walk->number++;
    walk->meeting = branch->meeting;
    walk->waiting.count = 0;
    meet_successors(walk, program, branch);
}

uint32_t branch_walk_next(struct branch_walk *walk, const struct program *program) {
    if (!walk->waiting.count)
        return NO_BLOCK;
    uint32_t index = walk->waiting.items[--walk->waiting.count];
    meet_successors(walk, program, &program->blocks.items[index]);
    return index;
}

void branch_walk_free(struct branch_walk *walk) {
    ARRAY_FREE(walk->seen_in);
    ARRAY_FREE(walk->waiting);
}
