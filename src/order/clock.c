#include "order/clock.h"

#include "base/array.h"
#include "base/pool.h"

enum { SMALL_SET = 4, FEW_CLOCKS = 4 };

static struct pool small_sets;
static ARRAY(struct epoch) gathered; // the set in the making
static uint64_t visits;

// Lanes are handed out densely, so in a large set the first guess is mostly right.
bool epoch_set_covers(const struct epoch_set *set, struct epoch epoch) {
    size_t at = epoch.lane - set->epochs[0].lane;
    if (at >= set->count || set->epochs[at].lane != epoch.lane) {
        at = 0;
        for (size_t count = set->count, half; (half = count / 2); count -= half)
            at += set->epochs[at + half].lane <= epoch.lane ? half : 0;
    }
    return set->epochs[at].lane == epoch.lane && set->epochs[at].tick >= epoch.tick;
}

void epoch_set_free(struct epoch_set *set) {
    if (set->extended)
        set->extended->origin = NULL;
    if (set->origin)
        set->origin->extended = NULL;
    if (set->count <= SMALL_SET)
        pool_give(&small_sets, set);
    else
        free(set);
}

static struct epoch_set *set_of_gathered(void) {
    size_t count = gathered.count, size = sizeof(struct epoch_set);
    if (!count)
        return NULL;
    struct epoch_set *set = count <= SMALL_SET ? pool_take(&small_sets, size + SMALL_SET * sizeof(struct epoch))
                                               : alloc_resize(NULL, size + count * sizeof(struct epoch));
    *set = (struct epoch_set){.references = 1, .count = (uint32_t)count};
    for (size_t i = 0; i < count; i++)
        set->epochs[i] = gathered.items[i];
    return set;
}

// Keeps what is gathered in order. There is room.
static inline void gather(const struct epoch *added, const uint64_t *settled) {
    struct epoch epoch = *added;
    if (epoch.tick <= settled[epoch.lane])
        return;
    size_t at = gathered.count;
    while (at && gathered.items[at - 1].lane > epoch.lane)
        at--;
    if (at && gathered.items[at - 1].lane == epoch.lane) {
        if (gathered.items[at - 1].tick < epoch.tick)
            gathered.items[at - 1].tick = epoch.tick;
        return;
    }
    for (size_t moved = gathered.count++; moved > at; moved--)
        gathered.items[moved] = gathered.items[moved - 1];
    gathered.items[at] = epoch;
}

static struct epoch_set *merged(const struct clock *a, const struct clock *b, const uint64_t *settled) {
    size_t mine = a->rest ? a->rest->count : 0, theirs = b->rest && b->rest != a->rest ? b->rest->count : 0;
    ARRAY_RESERVE(gathered, mine + theirs + 2);
    gathered.count = 0;
    for (size_t i = 0, j = 0; i < mine || j < theirs;) {
        bool from_mine = j == theirs || (i < mine && a->rest->epochs[i].lane < b->rest->epochs[j].lane);
        gather(from_mine ? &a->rest->epochs[i++] : &b->rest->epochs[j++], settled);
    }
    gather(&a->tip, settled);
    gather(&b->tip, settled);
    return set_of_gathered();
}

static struct epoch_set *with_tip(const struct clock *clock, const uint64_t *settled) {
    struct epoch_set *rest = clock->rest;
    if (rest && rest->extended && rest->extended_by.tick == clock->tip.tick) {
        rest->extended->references++;
        return rest->extended;
    }
    size_t count = rest ? rest->count : 0;
    ARRAY_RESERVE(gathered, count + 1);
    gathered.count = 0;
    for (size_t i = 0; i < count; i++)
        if (rest->epochs[i].tick > settled[rest->epochs[i].lane])
            gathered.items[gathered.count++] = rest->epochs[i];
    gather(&clock->tip, settled);
    struct epoch_set *set = set_of_gathered();
    if (rest && set) {
        if (rest->extended)
            rest->extended->origin = NULL;
        rest->extended = set;
        rest->extended_by = clock->tip;
        set->origin = rest;
    }
    return set;
}

static void replace(struct clock *clock, struct epoch_set *set) {
    clock_release(clock);
    clock->rest = set;
}

void clock_fold_tip(struct clock *clock, const uint64_t *settled) {
    replace(clock, with_tip(clock, settled));
}

static bool plainly_includes(const struct clock *clock, const struct clock *other) {
    return other->tip.tick ? clock_covers_epoch(clock, other->tip) : !other->rest || other->rest == clock->rest;
}

void clock_join(struct clock *clock, const struct clock *other, const uint64_t *settled) {
    if (plainly_includes(clock, other))
        return;
    if (plainly_includes(other, clock))
        clock_assign(clock, other);
    else
        replace(clock, merged(clock, other, settled));
}

static void append(const struct clock *clock) {
    ARRAY_PUSH(gathered, clock->tip);
    if (!clock->rest || clock->rest->visit == visits)
        return;
    clock->rest->visit = visits;
    for (size_t i = 0; i < clock->rest->count; i++)
        ARRAY_PUSH(gathered, clock->rest->epochs[i]);
}

static int by_lane(const void *a, const void *b) {
    uint64_t mine = ((const struct epoch *)a)->lane, theirs = ((const struct epoch *)b)->lane;
    return (mine > theirs) - (mine < theirs);
}

// Many clocks mostly share a few sets, each of which is read once.
void clock_join_all(struct clock *clock, const struct clock *const *others, size_t count, const uint64_t *settled) {
    if (count <= FEW_CLOCKS) {
        for (size_t i = 0; i < count; i++)
            clock_join(clock, others[i], settled);
        return;
    }
    visits++;
    gathered.count = 0;
    append(clock);
    for (size_t i = 0; i < count; i++)
        append(others[i]);
    qsort(gathered.items, gathered.count, sizeof *gathered.items, by_lane);
    size_t unmerged = gathered.count;
    gathered.count = 0;
    for (size_t i = 0; i < unmerged; i++)
        gather(&gathered.items[i], settled);
    replace(clock, set_of_gathered());
}

bool clock_is_consistent(const struct clock *clock) {
    const struct epoch_set *set = clock->rest;
    bool good = !clock->tip.tick == !clock->tip.lane;
    if (!set)
        return good;
    for (size_t i = 0; i < set->count; i++)
        good &= set->epochs[i].lane > (i ? set->epochs[i - 1].lane : 0) && set->epochs[i].tick &&
                (set->epochs[i].lane != clock->tip.lane || set->epochs[i].tick <= clock->tip.tick);
    return good && set->count && set->references && (!set->extended || set->extended->origin == set);
}
