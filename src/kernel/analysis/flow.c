#include "kernel/analysis/flow.h"

#include "kernel/analysis/expressions.h"

enum { MOST_BLOCKS = 1 << 13, MOST_EDGES = 1 << 15 };

static const char TOO_LARGE[] = "its control flow is too large";

// Blocks in the order of the text, before they are sorted. `at` maps an instruction to the block that starts there.
struct draft {
    const struct ptx_function *function;
    ARRAY(struct basic_block) blocks;
    uint32_t *at;
};

// The instruction whose operands are this branch's labels, or NULL.
static const struct ptx_instruction *target_list(const struct ptx_function *function,
                                                 const struct ptx_instruction *branch) {
    if (branch->opcode->control == CONTROL_BRANCH)
        return branch->operand_count == 1 ? branch : NULL;
    const struct ptx_operand *operands = ptx_operands(function, branch);
    bool has_list = branch->operand_count == 2 && operands[1].kind == OPERAND_TARGETS;
    return has_list ? &function->instructions.items[operands[1].index] : NULL;
}

static void cut_blocks(struct draft *draft) {
    const struct ptx_function *function = draft->function;
    uint32_t count = (uint32_t)function->instructions.count;
    draft->at = alloc_zeroed((count + 1) * sizeof *draft->at);
    draft->at[0] = draft->at[count] = 1;
    for (size_t i = 0; i < function->operands.count; i++)
        if (function->operands.items[i].kind == OPERAND_LABEL)
            draft->at[function->operands.items[i].index] = 1;
    for (uint32_t i = 0; i < count; i++)
        if (function->instructions.items[i].opcode && function->instructions.items[i].opcode->control)
            draft->at[i + 1] = 1;
    for (uint32_t i = 0; i <= count; i++) {
        if (draft->at[i]) {
            draft->at[i] = (uint32_t)draft->blocks.count;
            ARRAY_PUSH(draft->blocks, (struct basic_block){.first = i, .loop = NO_BLOCK, .outer_loop = NO_BLOCK});
        }
        draft->blocks.items[draft->blocks.count - 1].end = i < count ? i + 1 : count;
    }
}

static bool link_block(struct draft *draft, struct basic_block *block) {
    const struct ptx_function *function = draft->function;
    const struct ptx_instruction *last = &function->instructions.items[block->end - 1];
    enum ptx_control control = last->opcode ? last->opcode->control : CONTROL_NONE;
    if (control == CONTROL_BRANCH || control == CONTROL_INDEXED_BRANCH) {
        const struct ptx_instruction *list = target_list(function, last);
        if (!list)
            return false;
        for (uint32_t i = 0; i < list->operand_count; i++)
            ARRAY_PUSH(block->successors, draft->at[ptx_operands(function, list)[i].index]);
    } else if (control == CONTROL_RETURN) {
        ARRAY_PUSH(block->successors, (uint32_t)draft->blocks.count - 1);
    }
    if (!control || last->guard.kind == OPERAND_REGISTER)
        ARRAY_PUSH(block->successors, draft->at[block->end]);
    return true;
}

static void list_postorder(struct draft *draft, uint32_t index, uint32_t *rank, uint32_t *count) {
    rank[index] = NO_BLOCK;
    ARRAY_EACH (successor, draft->blocks.items[index].successors)
        if (!rank[*successor])
            list_postorder(draft, *successor, rank, count);
    rank[index] = ++*count;
}

// Moves the reachable blocks into the flow, in reverse postorder.
static void sort_blocks(struct draft *draft, struct flow *flow) {
    uint32_t *rank = alloc_zeroed(draft->blocks.count * sizeof *rank), count = 0;
    list_postorder(draft, 0, rank, &count);
    ARRAY_RESERVE(flow->blocks, count);
    flow->blocks.count = count;
    for (size_t i = 0; i < draft->blocks.count; i++) {
        if (rank[i]) {
            flow->blocks.items[count - rank[i]] = draft->blocks.items[i];
            draft->blocks.items[i] = (struct basic_block){0};
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        ARRAY_EACH (successor, flow->blocks.items[i].successors) {
            *successor = count - rank[*successor];
            ARRAY_PUSH(flow->blocks.items[*successor].predecessors, i);
        }
    }
    free(rank);
}

static const char *build_blocks(const struct ptx_function *function, struct flow *flow) {
    struct draft draft = {.function = function};
    cut_blocks(&draft);
    const char *why_not = draft.blocks.count > MOST_BLOCKS ? TOO_LARGE : NULL;
    for (size_t i = 0, edges = 0; !why_not && i + 1 < draft.blocks.count; i++) {
        if (!link_block(&draft, &draft.blocks.items[i]))
            why_not = "its PTX is damaged";
        else if ((edges += draft.blocks.items[i].successors.count) > MOST_EDGES)
            why_not = TOO_LARGE;
    }
    if (!why_not)
        sort_blocks(&draft, flow);
    ARRAY_EACH (block, draft.blocks)
        ARRAY_FREE(block->successors);
    ARRAY_FREE(draft.blocks);
    free(draft.at);
    return why_not;
}

static uint32_t common_dominator(const struct flow *flow, uint32_t a, uint32_t b) {
    while (a != b) {
        if (a > b)
            a = flow->blocks.items[a].dominator;
        else
            b = flow->blocks.items[b].dominator;
    }
    return a;
}

// One pass over the forward edges is exact for the control flow that find_loop accepts.
static void find_dominators(struct flow *flow) {
    for (uint32_t i = 1; i < flow->blocks.count; i++) {
        struct basic_block *block = &flow->blocks.items[i];
        block->dominator = block->predecessors.items[0];
        ARRAY_EACH (predecessor, block->predecessors)
            if (*predecessor < i)
                block->dominator = common_dominator(flow, block->dominator, *predecessor);
    }
}

static void number_dominator_tree(struct flow *flow) {
    struct basic_block *blocks = flow->blocks.items;
    for (size_t i = flow->blocks.count; i--;) {
        blocks[i].tree_size++;
        if (i) { // for now, counted from its dominator
            blocks[i].tree_first = 1 + blocks[blocks[i].dominator].tree_size;
            blocks[blocks[i].dominator].tree_size += blocks[i].tree_size;
        }
    }
    for (size_t i = 1; i < flow->blocks.count; i++)
        blocks[i].tree_first += blocks[blocks[i].dominator].tree_first;
}

static bool dominates(const struct flow *flow, uint32_t a, uint32_t b) {
    return flow->blocks.items[b].tree_first - flow->blocks.items[a].tree_first < flow->blocks.items[a].tree_size;
}

static uint32_t outermost_known(const struct flow *flow, uint32_t block) {
    const struct basic_block *blocks = flow->blocks.items;
    if (blocks[block].loop != NO_BLOCK)
        for (block = blocks[block].loop; blocks[block].outer_loop != NO_BLOCK;)
            block = blocks[block].outer_loop;
    return block;
}

// Inner loops must be found first. Returns false if the loop can be entered other than at its header.
static bool find_loop(struct flow *flow, uint32_t header) {
    struct basic_block *blocks = flow->blocks.items;
    ARRAY(uint32_t) waiting = {0};
    bool reducible = true;
    ARRAY_EACH (predecessor, blocks[header].predecessors) {
        if (*predecessor >= header) {
            reducible &= dominates(flow, header, *predecessor);
            blocks[header].loop = header;
            ARRAY_PUSH(waiting, *predecessor);
        }
    }
    while (reducible && waiting.count) {
        uint32_t member = outermost_known(flow, waiting.items[--waiting.count]);
        if (member == header)
            continue;
        if (blocks[member].loop == NO_BLOCK)
            blocks[member].loop = header;
        else
            blocks[member].outer_loop = header;
        ARRAY_EACH (predecessor, blocks[member].predecessors)
            ARRAY_PUSH(waiting, *predecessor);
    }
    ARRAY_FREE(waiting);
    return reducible;
}

static bool loops_are_shallow(const struct flow *flow) {
    for (uint32_t i = 0; i < flow->blocks.count; i++) {
        unsigned depth = 0;
        for (uint32_t loop = flow->blocks.items[i].loop; loop != NO_BLOCK; loop = flow->blocks.items[loop].outer_loop)
            if (++depth > DEEPEST_LOOP)
                return false;
    }
    return true;
}

bool flow_loop_holds(const struct flow *flow, uint32_t header, uint32_t block) {
    uint32_t loop = flow->blocks.items[block].loop;
    while (loop != header && loop != NO_BLOCK)
        loop = flow->blocks.items[loop].outer_loop;
    return loop == header;
}

static void make_variable(struct flow *flow, uint32_t reg) {
    if (!flow->variable_of[reg]) {
        ARRAY_PUSH(flow->variables, reg);
        flow->variable_of[reg] = (uint32_t)flow->variables.count;
    }
}

// `written_in` holds, by register, the block that writes it plus 1.
static void classify_operands(const struct ptx_function *function, struct flow *flow, uint32_t block,
                              const struct ptx_instruction *instruction, uint32_t *written_in) {
    const struct ptx_operand *operands = ptx_operands(function, instruction);
    for (uint32_t i = 0; i <= instruction->operand_count; i++) {
        const struct ptx_operand *read = i < instruction->operand_count ? &operands[i] : &instruction->guard;
        if (read->kind == OPERAND_REGISTER && !read->is_written && !flow->variable_of[read->index] &&
            (!written_in[read->index] || !dominates(flow, written_in[read->index] - 1, block)))
            make_variable(flow, read->index);
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (operands[i].kind != OPERAND_REGISTER || !operands[i].is_written)
            continue;
        if (written_in[operands[i].index] || instruction->guard.kind == OPERAND_REGISTER)
            make_variable(flow, operands[i].index);
        written_in[operands[i].index] = block + 1;
    }
}

static void note_changes(const struct ptx_function *function, struct flow *flow, const struct basic_block *block,
                         const struct ptx_instruction *instruction) {
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const struct ptx_operand *operand = &ptx_operands(function, instruction)[i];
        if (operand->kind == OPERAND_REGISTER && operand->is_written && flow->variable_of[operand->index])
            for (uint32_t loop = block->loop; loop != NO_BLOCK; loop = flow->blocks.items[loop].outer_loop)
                ARRAY_PUSH(flow->blocks.items[loop].changed, flow->variable_of[operand->index] - 1);
    }
}

static void classify_registers(const struct ptx_function *function, struct flow *flow) {
    size_t size = (function->register_bits.count + 1) * sizeof(uint32_t);
    uint32_t *written_in = alloc_zeroed(size);
    flow->variable_of = alloc_zeroed(size);
    for (size_t i = 0; i < function->parameters.count; i++)
        if (function->parameters.items[i].in_register)
            make_variable(flow, function->parameters.items[i].register_index);
    for (uint32_t block = 0; block < flow->blocks.count; block++)
        for (uint32_t i = flow->blocks.items[block].first; i < flow->blocks.items[block].end; i++)
            classify_operands(function, flow, block, &function->instructions.items[i], written_in);
    ARRAY_EACH (block, flow->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            note_changes(function, flow, block, &function->instructions.items[i]);
    free(written_in);
}

const char *flow_build(const struct ptx_function *function, struct flow *flow) {
    *flow = (struct flow){0};
    const char *why_not = build_blocks(function, flow);
    if (why_not)
        return why_not;
    find_dominators(flow);
    number_dominator_tree(flow);
    for (uint32_t header = (uint32_t)flow->blocks.count; header--;)
        if (!find_loop(flow, header))
            return "it jumps into the middle of a loop";
    if (!loops_are_shallow(flow))
        return TOO_LARGE;
    classify_registers(function, flow);
    return NULL;
}

void flow_free(struct flow *flow) {
    ARRAY_EACH (block, flow->blocks) {
        ARRAY_FREE(block->successors);
        ARRAY_FREE(block->predecessors);
        ARRAY_FREE(block->changed);
    }
    ARRAY_FREE(flow->blocks);
    ARRAY_FREE(flow->variables);
    free(flow->variable_of);
    free(flow->register_uses);
}
