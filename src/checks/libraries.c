// Conflicts that are a known library's own business: its user could neither see a wrong result nor mend them.
#include "checks/checks.h"

static const struct stack *stack_of(struct checks *checks, uint32_t stack, const struct kernel *kernel) {
    return process_stack(&checks->process, &(struct call){.stack = stack}, kernel);
}

bool libraries_own(struct checks *checks, const struct conflict *conflict) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    const struct stack *first = stack_of(checks, earlier->call.stack, earlier->kernel);
    const struct stack *second = stack_of(checks, later->call.stack, later->kernel);
    uint32_t common = first->closed_callers & second->closed_callers;
    if (conflict->kind != CONFLICT_RACE || !common || !first->closed_caller || !second->closed_caller)
        return false;
    const struct allocation *memory = conflict->allocation;
    bool own_memory = memory->name || stack_of(checks, memory->call.stack, NULL)->closed_caller & common;
    // cuFFT, for one, sets up its tables with a plain upload while it plans, and never waits for it.
    if (own_memory && earlier->returns_early)
        return true;
    if (conflict->certainty == CERTAINTY_EXACT)
        return false;
    // A guess is no match for a library's knowledge of its own streams and flags. Its user's streams are another
    // matter: one handle used on two of them is a real bug.
    if (later->kind == OPERATION_HOST)
        return own_memory;
    return common & (stack_of(checks, earlier->stream.stack, NULL)->closed_caller |
                     stack_of(checks, later->stream.stack, NULL)->closed_caller);
}
