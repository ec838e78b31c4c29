#include "checks/identity.h"

struct call_site site_of_call(struct checks *checks, const struct call *call) {
    return process_stack(checks->process, call->stack, NULL)->site;
}

struct call_site site_of_operation(struct checks *checks, const struct operation *operation) {
    return site_with_word(process_stack(checks->process, operation->call.stack, operation->kernel)->site,
                          operation->kind);
}

struct call_site site_with_word(struct call_site site, uint64_t word) {
    return (struct call_site){hash_word(site.users, word), hash_word(site.precise, word), hash_word(site.former, word),
                              site.chooser};
}

// Where the user chose, a package's lines would only split one bug into many, and tie its id to the package's version.
uint64_t key_of_sites(struct checks *checks, const char *family, struct call_site site, struct call_site other) {
    uint64_t key = chooser_is_user(site.chooser > other.chooser ? site.chooser : other.chooser)
                       ? finding_key(family, site.users, other.users)
                       : finding_key(family, site.precise, other.precise);
    uint64_t former = finding_key(family, site.former, other.former);
    if (former != key)
        dossier_add_former_id(dossier_of(checks->dossiers, key), key_id(former));
    return key;
}

// Between launches the fault is the launch's, whichever nodes show it.
static struct call_site site_in_race(struct checks *checks, const struct operation *operation,
                                     const struct operation *other) {
    struct call_site own = site_of_operation(checks, operation);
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
        return key_of_sites(checks, "race", site_in_race(checks, earlier, later), site_in_race(checks, later, earlier));
    if (conflict->kind == CONFLICT_OVERWRITTEN)
        return key_of_sites(checks, "overwritten", site_of_call(checks, &earlier->run->call),
                            site_of_call(checks, &conflict->allocation->call));
    struct lifetime_sides sides = lifetime_sides_of(conflict);
    struct call_site use_site = site_of_operation(checks, sides.use->operation);
    if (sides.kind == FINDING_GRAPH_STALE_MEMORY)
        use_site = site_of_call(checks, &sides.use->operation->run->call);
    return key_of_sites(checks, finding_kind_names[sides.kind], use_site, site_of_operation(checks, sides.bound));
}
