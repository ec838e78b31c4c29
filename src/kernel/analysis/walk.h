// Symbolic execution: runs a kernel once on expressions instead of numbers, taking all paths and entering all calls,
// and lists its memory references.
#pragma once

#include "kernel/analysis/flow.h"
#include "kernel/analysis/state.h"
#include "kernel/summary.h"

struct walk {
    struct ptx_program *program;
    struct kernel_summary *summary;
    struct expr_table *exprs;
    struct flow *flows;  // by function; built at its first call
    ARRAY(expr) escapes; // values that went where we cannot follow them
    bool has_fence, has_partial_dependency_wait;
    const char *why_not;
};

// One call of a function.
struct frame {
    struct walk *walk;
    const struct frame *caller;
    const struct ptx_function *function;
    struct flow *flow;
    unsigned depth;
    uint64_t stack_start, stack_end;
    struct source_line call_line;
    expr *parameters;      // their addresses, or the values of those in registers
    expr *fixed_registers; // by register
    struct state *waiting; // by block: the paths that have arrived there
    struct state returned;
};

// One instruction being run.
struct step {
    struct frame *frame;
    struct expr_table *exprs;
    struct state *state;
    const struct ptx_opcode *opcode;
    const struct ptx_operand *operands;
    unsigned operand_count;
    uint32_t unused_bytes;
    expr guard;
    struct source_line line;
};

// Runs `frame`, of which `walk`, `caller`, `call_line` and `parameters` are set, from `state` to the function's return.
// The state's registers are the callee's afterwards. Returns false, and changes nothing, if it cannot be analysed.
bool walk_function(struct frame *frame, uint32_t function, struct state *state);

void step_run(struct frame *frame, struct state *state, const struct ptx_instruction *instruction);
// The `member`th of the operand at `position`, which may be a vector or list. NULL if there is none.
const struct ptx_operand *step_operand(const struct step *step, unsigned position, unsigned member);
expr step_read(const struct step *step, const struct ptx_operand *operand, unsigned bits);
static inline expr step_source(const struct step *step, unsigned position, unsigned bits) {
    return step_read(step, step_operand(step, position, 0), bits);
}
void step_write(const struct step *step, const struct ptx_operand *operand, expr value, bool is_signed);
// Makes each result an unknown function of the other operands.
void step_write_unknown(const struct step *step);
struct step step_begin(struct frame *frame, struct state *state, const struct ptx_instruction *instruction);

// What an instruction does, by the first word of its name. A table ends with a row that has none.
struct handler {
    const char *name;
    void (*run)(const struct step *step);
    enum op op; // for rows that share a `run`
};
extern const struct handler ARITHMETIC_HANDLERS[], MEMORY_HANDLERS[];

// For a choice between the operands at positions 1 and 2.
void speculation_undo(const struct step *step, expr condition);
void call_run(const struct step *step);
// For vprintf's two arguments.
void printing_run(const struct step *step, expr format, expr arguments);
void memory_read_string(const struct step *step, expr address, bool reads_first_byte);
void memory_run_unlisted(const struct step *step);
// Adds a reference that may touch anything.
void memory_add_unknown_reference(const struct step *step, const char *why);
void memory_escape(const struct step *step, expr value);
void memory_escape_slots(const struct step *step, uint64_t start, uint64_t end);
