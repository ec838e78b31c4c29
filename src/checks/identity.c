#include "checks/identity.h"

uint64_t site_of_call(struct checks *checks, const struct call *call) {
    return process_stack(checks->process, call->stack, NULL)->site;
}

uint64_t site_of_operation(struct checks *checks, const struct operation *operation) {
    return hash_word(process_stack(checks->process, operation->call.stack, operation->kernel)->site, operation->kind);
}

// Between launches the fault is the launch's, whichever nodes show it.
static uint64_t site_in_race(struct checks *checks, const struct operation *operation, const struct operation *other) {
    uint64_t own = site_of_operation(checks, operation);
    return operation->run->number && !operation_same_run(operation, other) ? site_of_call(checks, &operation->run->call)
                                                                           : own;
}

struct lifetime_sides lifetime_sides_of(const struct conflict *conflict) {
    bool bound_is_later = conflict->kind == CONFLICT_AFTER_FREE && conflict->later.operation->kind == OPERATION_FREE;
    const struct operation *bound = bound_is_later ? conflict->later.operation : conflict->earlier.operation;
    bool freed_by_launch = bound->run->number && bound->call.began == bound->run->call.began;
    enum finding_kind kind = conflict->kind == CONFLICT_STALE          ? FINDING_GRAPH_STALE_MEMORY
                             : conflict->kind == CONFLICT_BEFORE_ALLOC ? FINDING_USE_BEFORE_ALLOC
                             : freed_by_launch                         ? FINDING_GRAPH_RELAUNCH
                                                                       : FINDING_USE_AFTER_FREE;
    return (struct lifetime_sides){bound_is_later ? &conflict->earlier : &conflict->later, bound, kind};
}

// A race's kind is no part of its key: a loop shows one missing wait first as a race, then as a relaunch.
uint64_t conflict_key(struct checks *checks, const struct conflict *conflict) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    if (conflict->kind == CONFLICT_RACE)
        return finding_key("race", site_in_race(checks, earlier, later), site_in_race(checks, later, earlier));
    if (conflict->kind == CONFLICT_OVERWRITTEN)
        return finding_key("overwritten", site_of_call(checks, &earlier->run->call),
                           site_of_call(checks, &conflict->allocation->call));
    struct lifetime_sides sides = lifetime_sides_of(conflict);
    uint64_t use_site = site_of_operation(checks, sides.use->operation);
    if (sides.kind == FINDING_GRAPH_STALE_MEMORY)
        use_site = site_of_call(checks, &sides.use->operation->run->call);
    return finding_key(finding_kind_names[sides.kind], use_site, site_of_operation(checks, sides.bound));
}
