#include "kernel/sass/lower/slice.h"

#include "kernel/sass/lower/flow.h"

enum { FRAME_PLACES = 1024 };

struct slot_set {
    uint64_t words[(SLOT_LIMIT + 63) / 64];
};

struct block_needs {
    struct slot_set at_start;
    bool has_work, needs_branch, is_current;
};

struct slicing {
    struct program *program;
    struct block_needs *blocks;
    bool *needed; // by operation
    // Registers that were spilled are told apart by their place in the frame. Place 0 stands for any.
    bool has_one_frame, loads_grew;
    bool is_loaded[FRAME_PLACES];
};

static bool set_has(const struct slot_set *set, slot member) {
    return set->words[member / 64] >> member % 64 & 1;
}

static void set_add(struct slot_set *set, slot member) {
    if (member < FIRST_CONSTANT)
        set->words[member / 64] |= 1ULL << member % 64;
}

static void set_join(struct slot_set *set, const struct slot_set *other) {
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        set->words[i] |= other->words[i];
}

// The kernel loads its stack pointer, and moves it once. A function with a frame of its own moves it again.
static bool has_one_frame(const struct program *program) {
    unsigned writes = 0;
    ARRAY_EACH (micro, program->micros)
        writes += micro->result == STACK_POINTER;
    return writes <= 2;
}

static uint32_t place_of(const struct slicing *slicing, const struct micro *local) {
    return slicing->has_one_frame && local->detail < FRAME_PLACES ? local->detail : 0;
}

static bool is_needed(const struct slicing *slicing, const struct micro *micro, const struct slot_set *live) {
    if (micro->kind == MICRO_STORE_LOCAL)
        return set_has(live, SLOT_STACK) &&
               (!place_of(slicing, micro) || slicing->is_loaded[place_of(slicing, micro)] || slicing->is_loaded[0]);
    return micro->kind == MICRO_ACCESS || micro->kind == MICRO_HIDDEN || micro->kind == MICRO_DESCRIBED ||
           micro->kind == MICRO_DEPENDENCY_WAIT || set_has(live, micro->result);
}

static void need_stack(struct slicing *slicing, const struct micro *load, struct slot_set *live) {
    slicing->loads_grew |= !slicing->is_loaded[place_of(slicing, load)];
    slicing->is_loaded[place_of(slicing, load)] = true;
    set_add(live, SLOT_STACK);
}

// Returns whether more is needed at its start than was known.
static bool walk_back(struct slicing *slicing, size_t index) {
    const struct program *program = slicing->program;
    const struct block *block = &program->blocks.items[index];
    struct block_needs *needs = &slicing->blocks[index];
    struct slot_set live = {0};
    EDGE_EACH (edge, program, block)
        set_join(&live, &slicing->blocks[edge->block].at_start);
    if (needs->needs_branch)
        set_add(&live, SLOT_CONDITION);
    uint32_t next_needed = UINT32_MAX;
    for (uint32_t i = block->first + block->count; i-- > block->first;) {
        const struct micro *micro = &program->micros.items[i];
        if (micro->kind == MICRO_SKIP_UNLESS ? next_needed > i + micro->detail : !is_needed(slicing, micro, &live))
            continue;
        slicing->needed[next_needed = i] = needs->has_work = true;
        if (micro->kind != MICRO_SELECT || micro->result >= FIRST_SHADOW) // a guarded write may be skipped
            live.words[micro->result / 64] &= ~(1ULL << micro->result % 64);
        set_add(&live, micro->a);
        set_add(&live, micro->b);
        set_add(&live, micro->c);
        if (micro->kind == MICRO_LOAD_LOCAL)
            need_stack(slicing, micro, &live);
    }
    bool grew = memcmp(&live, &needs->at_start, sizeof live) != 0;
    needs->at_start = live;
    needs->is_current = true;
    return grew;
}

// Blocks were numbered as they were reached, so most come after their predecessors.
static void find_needed_operations(struct slicing *slicing) {
    const struct program *program = slicing->program;
    uint64_t *grown_at = alloc_zeroed(2 * program->blocks.count * sizeof *grown_at), now = 0;
    uint64_t *walked_at = grown_at + program->blocks.count;
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t index = program->blocks.count; index-- > 0;) {
            bool is_stale = !slicing->blocks[index].is_current;
            EDGE_EACH (edge, program, &program->blocks.items[index])
                is_stale |= grown_at[edge->block] > walked_at[index];
            if (!is_stale)
                continue;
            walked_at[index] = ++now;
            if (walk_back(slicing, index)) {
                grown_at[index] = ++now;
                grew = true;
            }
        }
        for (size_t index = 0; slicing->loads_grew && index < program->blocks.count; index++)
            slicing->blocks[index].is_current = false;
        grew |= slicing->loads_grew;
        slicing->loads_grew = false;
    }
    free(grown_at);
}

// Returns whether there are more than before.
static bool find_needed_branches(struct slicing *slicing, struct branch_walk *walk) {
    const struct program *program = slicing->program;
    bool grew = false;
    for (size_t index = 0; index < program->blocks.count; index++) {
        struct block_needs *needs = &slicing->blocks[index];
        if (needs->needs_branch || program->blocks.items[index].edge_count < 2)
            continue;
        branch_walk_start(walk, program, &program->blocks.items[index]);
        for (uint32_t between; !needs->needs_branch && (between = branch_walk_next(walk, program)) != NO_BLOCK;)
            needs->needs_branch = slicing->blocks[between].has_work;
        needs->is_current = !needs->needs_branch;
        grew |= needs->needs_branch;
    }
    return grew;
}

// An instruction's last operation mostly moves its result from a temporary to a register, where it could have gone.
static bool forwards_result(struct micro *previous, const struct micro *move, const struct micro *next) {
    bool is_read_again = next && (next->a == move->a || next->b == move->a || next->c == move->a);
    if (move->kind != MICRO_MOVE || move->a != previous->result || move->a < FIRST_TEMPORARY ||
        move->result >= FIRST_SHADOW || is_read_again)
        return false;
    previous->result = move->result;
    return true;
}

static const struct micro *next_kept(const struct slicing *slicing, const struct block *block, uint32_t after) {
    while (++after < block->first + block->count)
        if (slicing->needed[after])
            return &slicing->program->micros.items[after];
    return NULL;
}

static uint32_t count_needed(const struct slicing *slicing, uint32_t first, uint32_t count) {
    uint32_t needed = 0;
    while (count--)
        needed += slicing->needed[first++];
    return needed;
}

static void keep_needed(struct slicing *slicing) {
    struct program *program = slicing->program;
    struct micro *micros = program->micros.items;
    uint32_t kept = 0;
    ARRAY_EACH (block, program->blocks) {
        uint32_t first = kept, skipped_until = 0;
        for (uint32_t i = block->first; i < block->first + block->count; i++) {
            struct micro micro = micros[i];
            if (!slicing->needed[i] || (kept > first && kept > skipped_until &&
                                        forwards_result(&micros[kept - 1], &micro, next_kept(slicing, block, i))))
                continue;
            if (micro.kind == MICRO_SKIP_UNLESS) {
                micro.detail = count_needed(slicing, i + 1, micro.detail);
                skipped_until = kept + 1 + micro.detail;
            }
            micros[kept++] = micro;
        }
        block->first = first;
        block->count = kept - first;
        if (block->edge_count > 1 && !slicing->blocks[block - program->blocks.items].needs_branch) {
            program->edges.items[block->first_edge].block = block->meeting;
            block->edge_count = 1;
            block->condition = NO_SLOT;
        }
    }
    program->micros.count = program->micros.capacity = kept;
    program->micros.items = alloc_resize(micros, (kept + 1) * sizeof *micros);
}

static void renumber_slots(struct slicing *slicing) {
    struct program *program = slicing->program;
    struct slot_set lasting = {0}, used = {0};
    slot numbers[SLOT_LIMIT], count = 0;
    for (size_t i = 0; i < program->blocks.count; i++)
        set_join(&lasting, &slicing->blocks[i].at_start);
    ARRAY_EACH (micro, program->micros)
        set_add(&used, micro->result);
    for (; count < INDEX_SLOTS; count++)
        numbers[SLOT_THREAD + count] = count;
    for (int is_lasting = 1; is_lasting >= 0; is_lasting--) {
        program->lasting_slots = count;
        for (slot old = 0; old < SLOT_LIMIT; old++)
            if (old - SLOT_THREAD >= INDEX_SLOTS && set_has(&lasting, old) == is_lasting &&
                (is_lasting || set_has(&used, old)))
                numbers[old] = count++;
    }
    program->slot_count = count;
    ARRAY_EACH (micro, program->micros) {
        slot *slots[] = {&micro->result, &micro->a, &micro->b, &micro->c};
        for (size_t i = 0; i < COUNT_OF(slots); i++)
            *slots[i] = *slots[i] < FIRST_CONSTANT ? numbers[*slots[i]] : *slots[i];
    }
    ARRAY_EACH (block, program->blocks)
        block->condition = block->edge_count > 1 ? numbers[SLOT_CONDITION] : NO_SLOT;
}

void slice_program(struct program *program) {
    struct slicing slicing = {program, alloc_zeroed(program->blocks.count * sizeof *slicing.blocks),
                              alloc_zeroed(program->micros.count + 1), .has_one_frame = has_one_frame(program)};
    struct branch_walk walk = {0};
    do
        find_needed_operations(&slicing);
    while (find_needed_branches(&slicing, &walk));
    keep_needed(&slicing);
    renumber_slots(&slicing);
    branch_walk_free(&walk);
    free(slicing.blocks);
    free(slicing.needed);
}
