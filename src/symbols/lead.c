#include "symbols/lead.h"

#include "base/hash.h"

static void end_at_runner(struct stack *stack) {
    for (size_t at = 1; at < stack->end; at++)
        if (frame_is_runner(&stack->frames.items[at]))
            stack->end = at;
}

static enum chooser chooser_of(const struct frame *frame) {
    bool is_users = frame_is_users(frame);
    if (frame->place.flags & LINE_IN_STREAM_BLOCK)
        return is_users ? USER_CHOSE_STREAM : PACKAGE_CHOSE_STREAM;
    if (frame->place.flags & LINE_DOES_NOT_WAIT)
        return is_users ? USER_CHOSE_NOT_TO_WAIT : PACKAGE_CHOSE_NOT_TO_WAIT;
    return CHOOSER_UNKNOWN;
}

// Among the Python frames before `limit`: the innermost that chose, or else that is a package's, or else `limit`.
static size_t lead_before(const struct stack *stack, size_t limit) {
    size_t lead = limit;
    for (size_t at = 0; at < limit; at++) {
        const struct frame *frame = &stack->frames.items[at];
        if (chooser_of(frame))
            return at;
        if (lead == limit && frame_is_packages(frame))
            lead = at;
    }
    return lead;
}

// A package that calls back into the user's code leaves the call to that code.
static enum chooser strongest_chooser(const struct stack *stack, size_t users_start) {
    enum chooser strongest = CHOOSER_UNKNOWN;
    for (size_t at = 0; at < stack->end; at++) {
        enum chooser chooser = chooser_of(&stack->frames.items[at]);
        if (chooser > strongest && (at < users_start || chooser_is_user(chooser)))
            strongest = chooser;
    }
    return strongest;
}

static size_t innermost_python(const struct stack *stack) {
    size_t at = 0;
    while (at < stack->end && !frame_is_python(&stack->frames.items[at]))
        at++;
    return at < stack->end ? at : 0;
}

void lead_choose(struct stack *stack) {
    struct call_site *site = &stack->site;
    size_t whole_end = stack->end;
    end_at_runner(stack);
    if (stack->first >= stack->end && stack->end < whole_end)
        stack->first = innermost_python(stack);
    const struct frame *first = stack_frame(stack, stack->first);
    bool is_all_packages = first && frame_is_python(first) && !frame_is_users(first);
    size_t users_start = is_all_packages ? stack->end : stack->first, lead = lead_before(stack, users_start);
    stack->lead = lead < users_start ? lead : stack->first;
    site->chooser = strongest_chooser(stack, users_start);
    if (is_all_packages)
        stack->first = stack->lead;
    site->users = is_all_packages && lead < users_start
                      ? 0
                      : site_of_work(&stack->frames, stack->first, stack->end, stack->worker_pool);
    site->precise = site_with_packages(site->users, &stack->frames, lead, users_start);
    if (stack->backward_node && first && first->thread)
        site->precise = hash_string(site->precise, stack->backward_node);
    if (is_all_packages)
        site->users = site->precise;
}
