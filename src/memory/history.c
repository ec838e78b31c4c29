// Finds the conflicts of new accesses with the pending ones.
#include "memory/entries.h"

// A summary of more users than this is slower than the tree, unless the tree finds more entries still.
enum { FEW_USERS = 16 };
// This many are quicker to read through than to summarise or index.
enum { FEW_ENTRIES = 4 };

// One operation's search.
struct search {
    struct history *history;
    struct operation *operation;
    const struct predecessors *predecessors;
    conflict_list *conflicts;
};

struct history *history_create(const struct order *order) {
    struct history *history = NEW(struct history);
    history->order = order;
    return history;
}

void history_free(struct history *history) {
    for (struct pending_accesses *pending; (pending = history->spare); free(pending)) {
        history->spare = pending->next_spare;
        for (enum access_mode mode = ACCESS_READ; mode <= ACCESS_ATOMIC; mode++)
            ARRAY_FREE(pending->modes[mode].users);
    }
    entries_release_retired(history);
    ARRAY_FREE(history->retired);
    key_map_free(&history->by_key);
    ARRAY_FREE(history->found);
    ARRAY_FREE(history->writers);
    free(history);
}

uint64_t history_take_forgotten(struct history *history) {
    uint64_t forgotten = history->forgotten;
    history->forgotten = 0;
    return forgotten;
}

// Returns room for a conflict, just past the end of the list.
static struct conflict *draft(const struct search *search, enum conflict_kind kind,
                              const struct operation_access *earlier, enum grade known) {
    ARRAY_RESERVE(*search->conflicts, search->conflicts->count + 1);
    struct conflict *conflict = &search->conflicts->items[search->conflicts->count];
    conflict->kind = kind;
    conflict->earlier = *earlier;
    conflict->later.operation = search->operation;
    conflict->known = known;
    conflict->starts_early = conflict->behind_host_function = conflict->behind_exchange = false;
    return conflict;
}

static void propose(const struct search *search, struct conflict *drafted) {
    for (struct conflict *rival = search->conflicts->items; rival < drafted; rival++) {
        if (!conflicts_share_lane(drafted, rival) ||
            !operation_is_like(drafted->earlier.operation, rival->earlier.operation))
            continue;
        if (conflict_outranks(drafted, rival)) {
            operation_keep(drafted->earlier.operation);
            operation_release(rival->earlier.operation);
            *rival = *drafted;
        }
        return;
    }
    operation_keep(drafted->earlier.operation);
    search->conflicts->count++;
}

static bool overlaps_predecessor(const struct search *search, const struct operation_access *earlier,
                                 const struct access *access) {
    for (size_t i = 0; i < search->predecessors->overlapped_count; i++)
        if (search->predecessors->overlapped[i].tick == earlier->operation->timestamp.own.tick)
            return earlier->operation->kernel && access->before_dependency_wait && earlier->access.mode != ACCESS_READ;
    return false;
}

// A flag that a stream writes is there to be raced on, and two host operations are not ours to judge.
// Nor is how a library orders the work of one call.
static bool is_our_concern(const struct operation *a, const struct operation *b) {
    return a->kind != OPERATION_VALUE_WRITE && b->kind != OPERATION_VALUE_WRITE &&
           (a->kind != OPERATION_HOST || b->kind != OPERATION_HOST) && !operation_same_library_call(a, b);
}

// Two operations never share a block. Processes may number their devices differently, so theirs count as one.
static bool are_atomic_together(const struct operation_access *earlier, const struct operation *operation,
                                const struct access *access) {
    enum atomic_scope narrowest = earlier->access.scope > access->scope ? earlier->access.scope : access->scope;
    return earlier->access.mode == ACCESS_ATOMIC && access->mode == ACCESS_ATOMIC &&
           (narrowest == SCOPE_SYSTEM || (narrowest == SCOPE_DEVICE && operation->kind != OPERATION_HOST &&
                                          (earlier->operation->stream.device == operation->stream.device ||
                                           !operation_same_process(earlier->operation, operation))));
}

static void note_atomic(struct history *history, const struct operation *operation, const struct access *access) {
    uint32_t device = operation->stream.device + 1U;
    history->atomics_device = history->atomics_device ? history->atomics_device : device;
    history->atomics_may_conflict |=
        access->scope == SCOPE_BLOCK || operation->kind == OPERATION_HOST || device != history->atomics_device;
}

// If an earlier access is ordered or settled, so are all before it on its lane.
enum relation { UNORDERED, ORDERED, SETTLED };

static enum relation compare(const struct search *search, const struct operation_access *earlier,
                             const struct access *access) {
    bool starts_early = overlaps_predecessor(search, earlier, access);
    if (earlier->operation != search->operation && !starts_early && !access->out_of_order &&
        clock_covers(search->predecessors->clock, &earlier->operation->timestamp))
        return ORDERED;
    enum grade known = history_known(search->history, earlier);
    if (known == GRADE_SETTLED || !is_our_concern(earlier->operation, search->operation) ||
        operation_access_is_superseded(earlier) || are_atomic_together(earlier, search->operation, access))
        return known == GRADE_SETTLED ? SETTLED : UNORDERED;
    struct conflict *conflict = draft(search, CONFLICT_RACE, earlier, known);
    conflict->later.access = *access;
    conflict->allocation = access->allocation;
    conflict->starts_early = starts_early;
    if (conflict_find_shared_bytes(conflict))
        propose(search, conflict);
    return UNORDERED;
}

// Narrows the range to what the users that the operation does not follow may have touched. Drops settled users.
static struct byte_range contested_part(const struct search *search, struct mode_entries *entries,
                                        struct byte_range range) {
    struct byte_range hull = {UINT64_MAX, 0};
    for (size_t i = entries->users.count; i-- > 0;) {
        const struct lane_user *user = &entries->users.items[i];
        if (user->hull.start >= range.end || user->hull.end <= range.start ||
            clock_covers(search->predecessors->clock, &user->latest))
            continue;
        if (order_known(search->history->order, &user->latest) == GRADE_SETTLED) {
            ARRAY_REMOVE(entries->users, i);
            continue;
        }
        hull.start = user->hull.start < hull.start ? user->hull.start : hull.start;
        hull.end = user->hull.end > hull.end ? user->hull.end : hull.end;
    }
    return (struct byte_range){hull.start > range.start ? hull.start : range.start,
                               hull.end < range.end ? hull.end : range.end};
}

// Returns whether it is settled.
static bool compare_entry(const struct search *search, const struct history_entry *entry, const struct access *access) {
    const struct operation_access *earlier = &entry->latest;
    enum relation relation;
    for (size_t older = entry->older.count; (relation = compare(search, earlier, access)) == UNORDERED && older;)
        earlier = &entry->older.items[--older];
    return relation == SETTLED && earlier == &entry->latest;
}

static void search_mode(const struct search *search, struct mode_entries *entries, struct byte_range range,
                        bool in_order) {
    struct history *history = search->history;
    if (entries->count <= FEW_ENTRIES && !entries->tree) {
        for (struct history_entry *entry = entries->unindexed; entry; entry = entry->next_unindexed)
            if (entry->extent.start < range.end && entry->extent.end > range.start)
                ARRAY_PUSH(history->found, &entry->extent);
        return;
    }
    if (in_order && entries->users.count <= FEW_USERS + entries->lately_found)
        range = contested_part(search, entries, range);
    if (range.start < range.end)
        entries_search(history, entries, range);
}

static void find_conflicts(const struct search *search, const struct access *access, bool in_order) {
    struct history *history = search->history;
    struct mode_entries *modes = access->allocation->backing->pending->modes;
    struct byte_range extent = access_extent(access);
    history->found.count = 0;
#pragma GCC unroll 3
    for (enum access_mode mode = ACCESS_READ; mode <= ACCESS_ATOMIC; mode++)
        if (modes[mode].count &&
            (access_modes_conflict(mode, access->mode) || (mode == ACCESS_ATOMIC && history->atomics_may_conflict)))
            search_mode(search, &modes[mode], extent, in_order);
    ARRAY_EACH (found, history->found)
        if (compare_entry(search, (struct history_entry *)*found, access))
            entries_remove(history, (struct history_entry *)*found);
}

static void add_if_it_lasts(const struct search *search, const struct access *access) {
    if (search->operation->timestamp.own.tick && access->released != GRADE_GUARANTEED)
        entries_add(search->history, search->operation, access, search->predecessors->clock);
}

void history_add(struct history *history, struct operation *operation, const access_list *accesses,
                 const struct predecessors *predecessors, bool batch, conflict_list *conflicts) {
    struct search search = {history, operation, predecessors, conflicts};
    entries_tidy(history);
    ARRAY_EACH (access, *accesses) {
        const struct backing *backing = access->allocation->backing;
        bool in_order =
            !batch && !access->out_of_order && !(predecessors->overlapped_count && access->before_dependency_wait);
        if (access->mode == ACCESS_ATOMIC)
            note_atomic(history, operation, access);
        if (backing->pending && !(in_order && entries_all_precede(history, backing, predecessors->clock)))
            find_conflicts(&search, access, in_order);
        if (batch)
            add_if_it_lasts(&search, access);
    }
    for (size_t i = 0; !batch && i < accesses->count; i++)
        add_if_it_lasts(&search, &accesses->items[i]);
}

void history_add_late(struct history *history, struct operation *operation, const access_list *accesses) {
    ARRAY_EACH (access, *accesses) {
        if (access->mode == ACCESS_ATOMIC)
            note_atomic(history, operation, access);
        entries_add_late(history, operation, access);
    }
}

bool history_has_user_beside(const struct history *history, const struct backing *backing, const struct clock *clock) {
    if (entries_all_precede(history, backing, clock))
        return false;
    for (enum access_mode mode = ACCESS_READ; mode <= ACCESS_ATOMIC; mode++)
        ARRAY_EACH (user, backing->pending->modes[mode].users)
            if (!clock_covers(clock, &user->latest) && order_known(history->order, &user->latest) < GRADE_GUARANTEED)
                return true;
    return false;
}

// So much code relies on a free that waits that it is not worth even a note.
static void check_free(const struct search *search, const struct operation_access *use) {
    enum grade known = history_known(search->history, use);
    if (known >= GRADE_PRACTICAL || clock_covers(search->predecessors->clock, &use->operation->timestamp) ||
        operation_access_is_superseded(use))
        return;
    struct conflict *conflict = draft(search, CONFLICT_AFTER_FREE, use, known);
    conflict->later.access = (struct access){0};
    conflict->allocation = use->access.allocation;
    conflict->shared = use->access.region.start;
    conflict->certainty = use->access.certainty;
    propose(search, conflict);
}

// Lists the entries of its backing, of which some may be through another mapping.
static void find_all(struct history *history, const struct allocation *allocation) {
    const struct pending_accesses *pending = allocation->backing->pending;
    history->found.count = 0;
    for (enum access_mode mode = ACCESS_READ; pending && mode <= ACCESS_ATOMIC; mode++) {
        intervals_overlapping(pending->modes[mode].tree, 0, UINT64_MAX, &history->found);
        for (struct history_entry *entry = pending->modes[mode].unindexed; entry; entry = entry->next_unindexed)
            ARRAY_PUSH(history->found, &entry->extent);
    }
}

void history_check_free(struct history *history, const struct allocation *allocation, struct operation *death,
                        const struct clock *clock, conflict_list *conflicts) {
    struct search search = {history, death, &(struct predecessors){.clock = clock}, conflicts};
    find_all(history, allocation);
    ARRAY_EACH (found, history->found) {
        const struct history_entry *entry = (const struct history_entry *)*found;
        for (size_t back = 0; entry->latest.access.allocation == allocation && back <= entry->older.count; back++)
            check_free(&search, back ? &entry->older.items[entry->older.count - back] : &entry->latest);
    }
}

void history_end(struct history *history, const struct allocation *allocation) {
    find_all(history, allocation);
    ARRAY_EACH (found, history->found)
        if (((struct history_entry *)*found)->latest.access.allocation == allocation)
            entries_remove(history, (struct history_entry *)*found);
}

const operation_access_refs *history_writers(struct history *history, const struct backing *backing,
                                             const struct region *region) {
    history->found.count = history->writers.count = 0;
    for (enum access_mode mode = ACCESS_WRITE; backing->pending && mode <= ACCESS_ATOMIC; mode++)
        entries_search(history, &backing->pending->modes[mode], (struct byte_range){region->start, region_end(region)});
    ARRAY_EACH (extent, history->found)
        if (!operation_access_is_superseded(&((const struct history_entry *)*extent)->latest))
            ARRAY_PUSH(history->writers, &((const struct history_entry *)*extent)->latest);
    return &history->writers;
}
