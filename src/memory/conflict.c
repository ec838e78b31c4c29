#include "memory/conflict.h"

// Beyond its own mapping an access is to other memory, so two mappings meet only where both show the backing.
static enum overlap overlap_of(const struct access *a, const struct access *b, uint64_t *shared) {
    enum overlap overlap = region_overlap(&a->region, &b->region, shared);
    if (overlap == OVERLAP_NONE || a->allocation == b->allocation)
        return overlap;
    uint64_t size = a->allocation->size < b->allocation->size ? a->allocation->size : b->allocation->size;
    if (*shared - BACKING_ORIGIN < size)
        return overlap;
    if (!region_is_contiguous(&a->region) || !region_is_contiguous(&b->region))
        return OVERLAP_UNDECIDED;
    bool reaches_in =
        *shared < BACKING_ORIGIN && region_end(&a->region) > BACKING_ORIGIN && region_end(&b->region) > BACKING_ORIGIN;
    *shared = BACKING_ORIGIN;
    return reaches_in ? overlap : OVERLAP_NONE;
}

bool conflict_find_shared_bytes(struct conflict *conflict) {
    const struct access *a = &conflict->earlier.access, *b = &conflict->later.access;
    enum overlap overlap = overlap_of(a, b, &conflict->shared);
    if (overlap == OVERLAP_NONE) {
        conflict->certainty = CERTAINTY_REMOTE;
        conflict->shared = a->open ? b->region.start : a->region.start;
        return access_reaches_whole_owner(a) || access_reaches_whole_owner(b);
    }
    bool exact = overlap == OVERLAP_CERTAIN && a->certainty == CERTAINTY_EXACT && b->certainty == CERTAINTY_EXACT;
    conflict->certainty = exact ? CERTAINTY_EXACT : CERTAINTY_GUESS;
    return true;
}

// A strided region keeps the rows of its largest stride that start before `end`.
static bool cut_at(struct region *region, uint64_t end) {
    if (end <= region->start)
        return false;
    uint64_t length = end - region->start;
    struct region_step *outermost = NULL;
    for (size_t i = 0; i < REGION_STEPS && region->steps[i].count; i++)
        outermost = &region->steps[i];
    if (!outermost)
        region->width = length < region->width ? length : region->width;
    else if ((length - 1) / outermost->stride < outermost->count)
        outermost->count = (length - 1) / outermost->stride + 1;
    return region_normalise(region);
}

bool conflict_narrow_to_message(struct conflict *conflict) {
    if (conflict->kind != CONFLICT_RACE)
        return true;
    struct operation_access *receive = conflict->earlier.operation->message_end ? &conflict->earlier : &conflict->later;
    uint64_t end = receive->operation->message_end;
    const struct allocation *allocation = receive->access.allocation;
    return !end || (end > allocation_address(allocation) &&
                    cut_at(&receive->access.region, allocation_position_of(allocation, end)) &&
                    conflict_find_shared_bytes(conflict));
}

unsigned conflict_strength(const struct conflict *conflict) {
    bool doubtful = conflict->known != GRADE_NONE || conflict->behind_exchange ||
                    operations_may_signal_unseen(conflict->earlier.operation, conflict->later.operation);
    return conflict->known >= GRADE_PRACTICAL                   ? 1
           : doubtful && conflict->certainty == CERTAINTY_EXACT ? 2 + CERTAINTY_GUESS
                                                                : 2 + conflict->certainty;
}

bool conflict_outranks(const struct conflict *conflict, const struct conflict *rival) {
    unsigned own = conflict_strength(conflict), other = conflict_strength(rival);
    if (own == other && conflict_awaits_message(conflict) && conflict->shared != rival->shared)
        return conflict->shared < rival->shared; // a short message is likelier to reach it
    return own > other || (own == other && conflict->earlier.operation->timestamp.own.tick >
                                               rival->earlier.operation->timestamp.own.tick);
}

bool conflicts_share_lane(const struct conflict *a, const struct conflict *b) {
    struct epoch one = a->earlier.operation->timestamp.own, other = b->earlier.operation->timestamp.own;
    return one.lane == other.lane && (a->allocation == b->allocation || one.tick == other.tick);
}

void conflict_keep(const struct conflict *conflict) {
    operation_access_keep(&conflict->earlier);
    operation_access_keep(&conflict->later);
    allocation_keep(conflict->allocation);
}

void conflict_release(const struct conflict *conflict) {
    operation_access_release(&conflict->earlier);
    operation_access_release(&conflict->later);
    allocation_release(conflict->allocation);
}
