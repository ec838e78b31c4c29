// What a thread asks of the hardware, and of other threads.
#include "kernel/sass/lower/opcodes.h"

#include "kernel/sass/driver_bank.h"

static slot driver_word(struct lowering *lowering, uint32_t offset) {
    return emit(lowering, MICRO_LOAD_BANK, sizeof(uint32_t), lower_constant(lowering, offset), NO_SLOT, NO_SLOT);
}

static slot lane_index(struct lowering *lowering) {
    uint32_t sizes = driver_bank_of(lowering->program->code.target)->block_size;
    slot index = SLOT_THREAD + 2;
    for (uint32_t axis = 2; axis-- > 0;)
        index = emit_binary(lowering, MICRO_ADD, SLOT_THREAD + axis,
                            emit_binary(lowering, MICRO_MULTIPLY, index, driver_word(lowering, sizes + 4 * axis)));
    return emit_unary(lowering, MICRO_LOW, 5, index);
}

void lower_special(struct lowering *lowering) {
    static const char *const indices[INDEX_SLOTS] = {"SR_TID.X",   "SR_TID.Y",   "SR_TID.Z",
                                                     "SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z"};
    const struct operand *result = next_operand(lowering);
    const char *name = next_operand(lowering)->suffix;
    require_only(lowering, ".");
    for (slot i = 0; i < INDEX_SLOTS; i++)
        if (strcmp(name, indices[i]) == 0)
            write_word(lowering, result, 0, SLOT_THREAD + i);
    if (strcmp(name, "SR_LANEID") == 0)
        write_word(lowering, result, 0, lane_index(lowering));
    else if (strcmp(name, "SR_SWINHI") == 0)
        write_word(lowering, result, 0, driver_word(lowering, SHARED_WINDOW_WORD));
}

void lower_special_pair(struct lowering *lowering) {
    const struct operand *result = next_operand(lowering);
    require_only(lowering, ".32.");
    require(lowering, strcmp(next_operand(lowering)->suffix, "SRZ") == 0);
    write_word(lowering, result, 0, NO_SLOT);
    if (!has(lowering, "32"))
        write_word(lowering, result, 1, NO_SLOT);
}

void lower_shuffle(struct lowering *lowering) {
    enum { WHOLE_WARP = 0x1f };
    next_if_predicate(lowering);
    const struct operand *result = next_operand(lowering);
    slot value = read_word(lowering, next_operand(lowering)), lane = read_word(lowering, next_operand(lowering));
    bool broadcasts = read_word(lowering, next_operand(lowering)) == lower_constant(lowering, WHOLE_WARP) &&
                      strcmp(lowering->instruction->modifiers, ".IDX.") == 0;
    write_word(lowering, result, 0,
               broadcasts ? emit_binary(lowering, MICRO_BROADCAST, value, lane)
                          : emit_unary(lowering, MICRO_UNKNOWN, 0, NO_SLOT));
}

// A loop may end on a vote about what its threads have polled.
void lower_vote(struct lowering *lowering) {
    const struct operand *ballot = lowering->next->form == FORM_REGISTER ? next_operand(lowering) : NULL;
    const struct operand *outcome = next_operand(lowering), *vote = next_operand(lowering);
    slot unknown = emit_unary(lowering, MICRO_UNKNOWN, 0, read_predicate(lowering, vote));
    write_predicate(lowering, outcome, unknown);
    if (ballot && ballot->reg != ZERO_REGISTER) {
        write_word(lowering, ballot, 0, unknown);
        write_role(lowering, operand_is_true(vote) ? ROLE_ACTIVE_LANES : ROLE_NONE, 0);
    }
}

void lower_dependency_wait(struct lowering *lowering) {
    emit_unary(lowering, MICRO_DEPENDENCY_WAIT, 0, NO_SLOT);
}

// Through a barrier, a thread may learn of a wait that another thread made.
void lower_barrier(struct lowering *lowering) {
    lowering->next = lowering->instruction->operands + lowering->instruction->count;
    if (lowering->has_dependency_wait)
        lower_dependency_wait(lowering);
}
