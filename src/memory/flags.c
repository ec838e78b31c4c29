#include "memory/flags.h"

#include <utlist.h>

// Without its earlier writes a wait is taken to follow a later one, which can hide a race but not make one.
enum { WRITES_PER_FLAG_MAX = 1024, WRITES_MAX = 16384 };

struct flag_write {
    uint64_t value;
    struct timestamp timestamp;
    struct clock clock;
    bool contested; // a write of another value was submitted before it, and may land after it
};

struct flag {
    struct byte_range positions;
    struct backing *backing;
    ARRAY(struct flag_write) writes; // in the order submitted
    struct flag *prev, *next;
};

bool value_satisfies(uint64_t written, uint64_t wanted, enum value_test test, uint64_t size) {
    uint64_t mask = size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    switch (test) {
    case VALUE_EQUAL:
        return written == wanted;
    case VALUE_AND:
        return written & wanted;
    case VALUE_NOR:
        return ~(written | wanted) & mask;
    default: // the comparison is cyclic
        return ((written - wanted) & mask) <= mask / 2;
    }
}

static void drop_oldest(struct flags *flags, struct flag *flag, size_t count) {
    for (size_t i = 0; i < count; i++)
        clock_release(&flag->writes.items[i].clock);
    flag->writes.count -= count;
    flags->writes -= count;
    memmove(flag->writes.items, flag->writes.items + count, flag->writes.count * sizeof *flag->writes.items);
}

static void remove_flag(struct flags *flags, struct flag *flag) {
    struct backing *backing = flag->backing;
    range_map_remove(backing->flags, &flag->positions);
    if (!backing->flags->leaves.count) {
        range_map_free(backing->flags);
        free(backing->flags);
        backing->flags = NULL;
    }
    drop_oldest(flags, flag, flag->writes.count);
    DL_DELETE(flags->by_age, flag);
    ARRAY_FREE(flag->writes);
    free(flag);
}

void flags_forget(struct flags *flags, struct backing *backing, struct byte_range positions) {
    for (struct byte_range *flag;
         backing->flags && (flag = range_map_first(backing->flags, positions.start, positions.end));)
        remove_flag(flags, (struct flag *)flag);
}

static struct flag *flag_at(const struct access *word) {
    const struct range_map *known = word->allocation->backing->flags;
    struct byte_range *flag = known ? range_map_at(known, word->region.start) : NULL;
    return flag && flag->start == word->region.start ? (struct flag *)flag : NULL;
}

static struct flag *flag_for(struct flags *flags, const struct access *word) {
    struct backing *backing = word->allocation->backing;
    struct flag *flag = flag_at(word);
    if (flag && flag->positions.end == region_end(&word->region)) {
        DL_DELETE(flags->by_age, flag);
        return flag;
    }
    flag = NEW(struct flag);
    flag->positions = access_extent(word);
    flag->backing = backing;
    flags_forget(flags, backing, flag->positions);
    if (!backing->flags)
        backing->flags = NEW(struct range_map);
    range_map_insert(backing->flags, &flag->positions);
    return flag;
}

static bool precedes(const struct order *order, const struct flag_write *write, const struct clock *clock) {
    return clock_covers(clock, &write->timestamp) || order_known(order, &write->timestamp) >= GRADE_GUARANTEED;
}

static bool is_contested(const struct order *order, const struct flag *flag, const struct flag_write *write) {
    for (size_t i = flag->writes.count; i-- > 0;) {
        const struct flag_write *earlier = &flag->writes.items[i];
        bool before = precedes(order, earlier, &write->clock);
        if (before ? !earlier->contested : earlier->value != write->value)
            return !before;
    }
    return false;
}

void flags_note_value(struct flags *flags, const struct order *order, const struct operation *write,
                      const struct access *word, uint64_t value) {
    struct flag *flag = flag_for(flags, word);
    struct flag_write added = {value, write->timestamp, clock_copy(&write->clock), false};
    size_t count = flag->writes.count;
    added.contested = is_contested(order, flag, &added);
    if (count && !added.contested && precedes(order, &flag->writes.items[count - 1], &(struct clock){0}))
        drop_oldest(flags, flag, count - 1);
    else if (count == WRITES_PER_FLAG_MAX)
        drop_oldest(flags, flag, count / 2);
    ARRAY_PUSH(flag->writes, added);
    DL_APPEND(flags->by_age, flag);
    flags->writes++;
    while (flags->writes > WRITES_MAX)
        remove_flag(flags, flags->by_age);
}

// The CPU or another process may have changed it since, and no probe would have seen.
static bool may_be_reset(const struct order *order, const struct value_wait *wait, const struct flag_write *write) {
    const struct allocation *memory = wait->word->allocation;
    return (allocation_is_host_visible(memory) || allocation_is_shared(memory)) &&
           order_known(order, &write->timestamp) >= GRADE_PRACTICAL;
}

// Going back from the latest, any write may be the one that the wait sees, until one that lands before the wait starts.
const struct clock *flags_release_of(const struct order *order, const struct value_wait *wait) {
    const struct flag *flag = flag_at(wait->word);
    const struct clock *release = NULL;
    for (size_t i = flag ? flag->writes.count : 0; i-- > 0;) {
        const struct flag_write *write = &flag->writes.items[i];
        bool is_latest = i + 1 == flag->writes.count;
        if (write->contested || may_be_reset(order, wait, write) ||
            (!is_latest && write->timestamp.own.tick < wait->unseen_writes))
            break;
        bool satisfies = value_satisfies(write->value, wait->value, wait->test, wait->word->region.width);
        if (satisfies)
            release = &write->clock;
        if (precedes(order, write, wait->clock) ||
            (!satisfies && (wait->follows_more || order_known(order, &write->timestamp) != GRADE_NONE)))
            break;
    }
    return release;
}

bool flags_are_consistent(const struct flags *flags) {
    bool good = true;
    size_t writes = 0;
    for (const struct flag *flag = flags->by_age; flag; flag = flag->next) {
        good &= flag->writes.count && range_map_at(flag->backing->flags, flag->positions.start) == &flag->positions;
        writes += flag->writes.count;
    }
    return good && writes == flags->writes;
}
