#include "model/history.h"

#include <utlist.h>

enum { FIRST_SWEEP = 1024, SHORT_SCAN = 16 };

void conflict_keep(const struct conflict *conflict) {
    operation_keep(conflict->earlier.operation);
    operation_keep(conflict->later.operation);
    allocation_keep(conflict->allocation);
}

void conflict_release(const struct conflict *conflict) {
    operation_release(conflict->earlier.operation);
    operation_release(conflict->later.operation);
    allocation_release(conflict->allocation);
}

static void remove_entry(struct history *history, struct history_entry *entry) {
    intervals_remove(&entry->party.access.allocation->history[entry->party.access.mode], &entry->range);
    DL_DELETE(history->entries, entry);
    history->count--;
    operation_release(entry->party.operation);
    free(entry);
}

static enum grade known_over(const struct history *history, const struct party *party) {
    enum grade known = mark_known(history->lanes, party->operation->mark);
    return known > party->access.released ? known : party->access.released;
}

// Amortised: it runs when the count has doubled.
static void sweep(struct history *history) {
    struct history_entry *entry, *next;
    DL_FOREACH_SAFE (history->entries, entry, next)
        if (known_over(history, &entry->party) == GRADE_GUARANTEED)
            remove_entry(history, entry);
    while (history->count > HISTORY_ENTRIES_MAX / 2) {
        history->forgotten += known_over(history, &history->entries->party) < GRADE_PRACTICAL;
        remove_entry(history, history->entries);
    }
    history->sweep_at = 2 * history->count;
}

static bool reaches_whole_allocation(const struct access *access) {
    return access->open && access->region.start == access->allocation->origin && !access->allocation->subdivided;
}

static struct interval extent_of(const struct access *access) {
    uint64_t end = region_end(&access->region);
    if (reaches_whole_allocation(access))
        end = access->allocation->size ? access->allocation->origin + access->allocation->size : UINT64_MAX;
    return (struct interval){.start = access->region.start, .end = end};
}

// Returns false if the two share nothing.
static bool find_shared_bytes(struct conflict *conflict) {
    const struct access *a = &conflict->earlier.access, *b = &conflict->later.access;
    enum overlap overlap = region_overlap(&a->region, &b->region, &conflict->shared);
    if (overlap == OVERLAP_NONE) {
        conflict->certainty = CERTAINTY_REMOTE;
        conflict->shared = a->open ? b->region.start : a->region.start;
        return reaches_whole_allocation(a) || reaches_whole_allocation(b);
    }
    bool exact = overlap == OVERLAP_CERTAIN && a->certainty == CERTAINTY_EXACT && b->certainty == CERTAINTY_EXACT;
    conflict->certainty = exact ? CERTAINTY_EXACT : CERTAINTY_GUESS;
    return true;
}

// How strong a case the conflict makes, from 1.
static uint8_t level_of(const struct conflict *conflict) {
    bool doubtful =
        conflict->known != GRADE_NONE || (conflict->earlier.operation->signals && conflict->later.operation->signals);
    return conflict->known >= GRADE_PRACTICAL                   ? 1
           : doubtful && conflict->certainty == CERTAINTY_EXACT ? 2 + CERTAINTY_GUESS
                                                                : 2 + conflict->certainty;
}

// For each allocation and lane, only the strongest and latest conflict is kept: ordering that one orders the rest.
static void propose(struct history *history, struct history_entry *entry, const struct conflict *conflict) {
    struct point point = conflict->earlier.operation->mark.own;
    ARRAY_EACH (rival, history->candidates) {
        struct point rival_point = rival->conflict.earlier.operation->mark.own;
        if (rival_point.lane != point.lane ||
            (rival->conflict.allocation != conflict->allocation && rival_point.tick != point.tick))
            continue;
        int stronger = level_of(conflict) - level_of(&rival->conflict);
        if (stronger > 0 || (stronger == 0 && point.tick > rival_point.tick)) {
            conflict_keep(conflict);
            conflict_release(&rival->conflict);
            *rival = (struct candidate){*conflict, entry};
        }
        return;
    }
    conflict_keep(conflict);
    ARRAY_PUSH(history->candidates, (struct candidate){*conflict, entry});
}

static bool overlaps_predecessor(const struct party *earlier, const struct access *access,
                                 struct predecessors predecessors) {
    for (size_t i = 0; i < predecessors.overlapped_count; i++)
        if (predecessors.overlapped[i].tick == earlier->operation->mark.own.tick)
            return earlier->operation->kernel && access->before_dependency_wait && earlier->access.mode != ACCESS_READ;
    return false;
}

static bool is_repeat(const struct history *history, struct history_entry *entry, const struct conflict *conflict,
                      const struct clock *clock) {
    uint8_t level = level_of(conflict);
    bool by_host = conflict->later.operation->kind == OPERATION_HOST;
    if (by_host ? level <= entry->raced_host_level
                : level <= entry->raced_level &&
                      (mark_covered(clock, entry->raced) || mark_known(history->lanes, entry->raced) != GRADE_NONE))
        return true;
    // A gap may yet explain this conflict and not the next.
    if (entry->party.operation->gaps)
        return false;
    if (by_host) {
        entry->raced_host_level = level;
    } else {
        entry->raced = conflict->later.operation->mark;
        entry->raced_level = level;
    }
    return false;
}

// A flag that a stream writes is there to be raced on, and two host operations are not ours to judge.
static bool is_our_concern(const struct operation *a, const struct operation *b) {
    return a->kind != OPERATION_VALUE_WRITE && b->kind != OPERATION_VALUE_WRITE &&
           (a->kind != OPERATION_HOST || b->kind != OPERATION_HOST);
}

static bool supersedes(const struct party *later, const struct party *earlier) {
    return later->access.mode == ACCESS_WRITE && later->access.certainty == CERTAINTY_EXACT && !earlier->access.open &&
           later->operation->kind != OPERATION_HOST && later->operation->kind != OPERATION_VALUE_WRITE &&
           region_covers(&later->access.region, &earlier->access.region);
}

static bool is_twin(const struct party *earlier, const struct party *later) {
    struct point point = later->operation->mark.own;
    return point.tick && earlier->operation->mark.own.lane == point.lane &&
           earlier->access.mode == later->access.mode && earlier->access.certainty == later->access.certainty &&
           memcmp(&earlier->access.region, &later->access.region, sizeof later->access.region) == 0;
}

static void compare(struct history *history, struct history_entry *entry, const struct party *later,
                    struct predecessors predecessors, bool batch) {
    const struct party *earlier = &entry->party;
    bool own = earlier->operation == later->operation;
    // Its twin on the same lane is about to take its place, which is cheaper than taking it out.
    if (own ? !batch : !predecessors.overlapped_count && is_twin(earlier, later))
        return;
    enum grade known = known_over(history, earlier);
    bool starts_early = overlaps_predecessor(earlier, &later->access, predecessors);
    bool ordered = !own && !starts_early && !later->access.out_of_order &&
                   mark_covered(predecessors.clock, earlier->operation->mark);
    if (known == GRADE_GUARANTEED || (ordered && supersedes(later, earlier))) {
        ARRAY_EACH (candidate, history->candidates)
            candidate->entry = candidate->entry == entry ? NULL : candidate->entry;
        remove_entry(history, entry);
        return;
    }
    if (ordered || !is_our_concern(earlier->operation, later->operation))
        return;
    struct conflict conflict = {
        CONFLICT_RACE, *earlier, *later, later->access.allocation, .known = known, .starts_early = starts_early};
    if (find_shared_bytes(&conflict))
        propose(history, entry, &conflict);
}

// An access just like an earlier one on its lane takes that one's place, so a loop keeps one entry.
static void insert(struct history *history, const struct party *party) {
    const struct access *access = &party->access;
    struct interval **root = &access->allocation->history[access->mode], key = extent_of(access);
    uint64_t shape = access->region.width ^ (uint64_t)access->certainty << 62 ^ (uint64_t)access->released << 60;
    key.tag = hash_word(shape, party->operation->mark.own.lane);
    if (!region_is_contiguous(&access->region))
        key.tag = hash_bytes(key.tag, access->region.steps, sizeof access->region.steps);
    if (!*root)
        clock_clear(&access->allocation->users[access->mode]);
    clock_add(&access->allocation->users[access->mode], party->operation->mark.whole);
    struct history_entry *entry = (struct history_entry *)intervals_find(*root, &key);
    if (entry) {
        operation_release(entry->party.operation);
        DL_DELETE(history->entries, entry);
    } else {
        entry = alloc_resize(NULL, sizeof *entry);
        entry->range = key;
        intervals_insert(root, &entry->range);
        history->count++;
    }
    entry->party = *party;
    entry->raced_level = entry->raced_host_level = 0;
    operation_keep(party->operation);
    DL_APPEND(history->entries, entry);
}

static void start_conflicts(struct history *history) {
    ARRAY_EACH (conflict, history->conflicts)
        conflict_release(conflict);
    history->conflicts.count = 0;
}

// `clock` is NULL to keep repeats too.
static void settle_candidates(struct history *history, const struct clock *clock) {
    ARRAY_EACH (candidate, history->candidates) {
        if (clock && candidate->entry && is_repeat(history, candidate->entry, &candidate->conflict, clock))
            conflict_release(&candidate->conflict);
        else
            ARRAY_PUSH(history->conflicts, candidate->conflict);
    }
    history->candidates.count = 0;
}

static bool follows_all(const struct history *history, const struct clock *clock, const struct clock *users) {
    ARRAY_EACH (point, users->points)
        if (!clock_covers(clock, *point) && lanes_known(history->lanes, *point) != GRADE_GUARANTEED)
            return false;
    return true;
}

// Where a growing buffer is read again and again, all its entries are ordered, and a few suffice to keep tidying.
static void compare_all(struct history *history, const struct party *party, struct predecessors predecessors,
                        bool batch) {
    const struct allocation *allocation = party->access.allocation;
    struct interval extent = extent_of(&party->access);
    bool in_order = !batch && !predecessors.overlapped_count && !party->access.out_of_order;
    history->found.count = 0;
    for (enum access_mode mode = ACCESS_READ; mode <= ACCESS_ATOMIC; mode++) {
        if (!allocation->history[mode] || !access_modes_conflict(mode, party->access.mode))
            continue;
        size_t before = history->found.count, limit = before + SHORT_SCAN;
        intervals_overlapping_up_to(allocation->history[mode], extent.start, extent.end, &history->found, limit);
        if (history->found.count == limit &&
            !(in_order && follows_all(history, predecessors.clock, &allocation->users[mode]))) {
            history->found.count = before;
            intervals_overlapping(allocation->history[mode], extent.start, extent.end, &history->found);
        }
    }
    ARRAY_EACH (range, history->found)
        compare(history, (struct history_entry *)*range, party, predecessors, batch);
}

static bool outlasts_call(const struct party *party) {
    return party->operation->mark.own.tick && party->access.released != GRADE_GUARANTEED;
}

void history_add(struct history *history, struct operation *operation, const access_list *accesses,
                 struct predecessors predecessors, bool batch) {
    start_conflicts(history);
    if (history->count >= history->sweep_at + FIRST_SWEEP)
        sweep(history);
    ARRAY_EACH (access, *accesses) {
        struct party party = {operation, *access};
        compare_all(history, &party, predecessors, batch);
        if (batch && outlasts_call(&party))
            insert(history, &party);
    }
    settle_candidates(history, predecessors.clock);
    ARRAY_EACH (access, *accesses) {
        struct party party = {operation, *access};
        if (!batch && outlasts_call(&party))
            insert(history, &party);
    }
}

void history_end(struct history *history, struct allocation *allocation, struct operation *death,
                 const struct clock *clock) {
    start_conflicts(history);
    history->found.count = 0;
    for (enum access_mode mode = ACCESS_READ; mode <= ACCESS_ATOMIC; mode++)
        intervals_overlapping(allocation->history[mode], 0, UINT64_MAX, &history->found);
    ARRAY_EACH (range, history->found) {
        struct history_entry *entry = (struct history_entry *)*range;
        const struct party *use = &entry->party;
        enum grade known = known_over(history, use);
        // So much code relies on a free that waits that it is not worth even a note.
        if (clock && known < GRADE_PRACTICAL && !mark_covered(clock, use->operation->mark))
            propose(history, NULL,
                    &(struct conflict){CONFLICT_AFTER_FREE,
                                       *use,
                                       {.operation = death},
                                       allocation,
                                       use->access.region.start,
                                       use->access.certainty,
                                       .known = known});
        remove_entry(history, entry);
    }
    settle_candidates(history, NULL);
}

const interval_list *history_writers(struct history *history, struct allocation *allocation,
                                     const struct region *region) {
    history->found.count = 0;
    intervals_overlapping(allocation->history[ACCESS_WRITE], region->start, region_end(region), &history->found);
    intervals_overlapping(allocation->history[ACCESS_ATOMIC], region->start, region_end(region), &history->found);
    return &history->found;
}

void history_free(struct history *history) {
    start_conflicts(history);
    while (history->entries)
        remove_entry(history, history->entries);
    ARRAY_FREE(history->found);
    ARRAY_FREE(history->candidates);
    ARRAY_FREE(history->conflicts);
}
