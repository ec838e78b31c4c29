#include "memory/entries.h"

#include <utlist.h>

#include "base/pool.h"

enum { FIRST_SWEEP = 1024, FEW_OLDER = 4, PREFETCH_DISTANCE = 8 };

static struct pool entry_pool;

static struct mode_entries *entries_of(const struct access *access) {
    return &access->allocation->backing->pending->modes[access->mode];
}

// A conflict that has been found may still name a block that is dead.
static void release_block(struct history *history, struct allocation *block) {
    if (block && block->references == 1)
        ARRAY_PUSH(history->retired, block);
    else
        allocation_release(block);
}

static void release_older(struct history *history, const struct operation_access *older) {
    operation_release(older->operation);
    release_block(history, older->access.block);
}

void entries_release_retired(struct history *history) {
    while (history->retired.count)
        allocation_release(history->retired.items[--history->retired.count]);
}

static void drop_older(struct history *history, struct history_entry *entry) {
    history->count -= entry->older.count;
    ARRAY_EACH (older, entry->older)
        release_older(history, older);
    entry->older.count = 0;
}

static void leave_backing(struct history *history, struct history_entry *entry) {
    struct backing *backing = entry->latest.access.allocation->backing;
    struct mode_entries *modes = backing->pending->modes, *entries = entries_of(&entry->latest.access);
    if (entry->indexed)
        intervals_remove(&entries->tree, &entry->extent);
    else
        DL_DELETE2(entries->unindexed, entry, prev_unindexed, next_unindexed);
    if (--entries->count)
        return;
    entries->users.count = entries->reach = 0;
    if (!modes[ACCESS_READ].count && !modes[ACCESS_WRITE].count && !modes[ACCESS_ATOMIC].count) {
        LL_PREPEND2(history->spare, backing->pending, next_spare);
        backing->pending = NULL;
    }
}

void entries_remove(struct history *history, struct history_entry *entry) {
    leave_backing(history, entry);
    if (history->unlisted == entry)
        history->unlisted = NULL;
    else
        key_map_remove(&history->by_key, entry->extent.tag);
    if (history->expected == entry)
        history->expected = NULL;
    DL_DELETE(history->by_age, entry);
    drop_older(history, entry);
    free(entry->older.items);
    operation_access_release(&entry->latest);
    history->count--;
    pool_give(&entry_pool, entry);
}

// Their allocations may lie anywhere, and are fetched a few entries ahead.
static void remove_settled(struct history *history) {
    const struct history_entry *ahead = history->by_age;
    struct history_entry *entry, *next;
    size_t lead = 0;
    DL_FOREACH_SAFE (history->by_age, entry, next) {
        for (; ahead && lead < PREFETCH_DISTANCE; ahead = ahead->next, lead++) {
            __builtin_prefetch(ahead->latest.access.allocation);
            __builtin_prefetch(&ahead->latest.access.allocation->own_backing);
        }
        lead--;
        if (history_known(history, &entry->latest) == GRADE_SETTLED)
            entries_remove(history, entry);
    }
}

__attribute__((noinline)) static void sweep(struct history *history) {
    if (history->swept_knowledge != order_knowledge_version(history->order))
        remove_settled(history);
    history->swept_knowledge = order_knowledge_version(history->order);
    history->added = 0;
    // The next comes when the history has doubled, or is full, but not so soon that sweeping is all that is done.
    size_t room = history->count < HISTORY_ACCESSES_MAX ? HISTORY_ACCESSES_MAX - history->count : 0;
    room = room > HISTORY_ACCESSES_MAX / 8 ? room : HISTORY_ACCESSES_MAX / 8;
    history->sweep_after = history->count + FIRST_SWEEP < room ? history->count + FIRST_SWEEP : room;
}

static void forget_oldest(struct history *history) {
    history->forgotten += history_known(history, &history->by_age->latest) < GRADE_PRACTICAL;
    entries_remove(history, history->by_age);
    if (history->by_age)
        key_map_prefetch(&history->by_key, history->by_age->extent.tag);
}

void entries_tidy(struct history *history) {
    entries_release_retired(history);
    if (history->added >= history->sweep_after)
        sweep(history);
    while (history->count > HISTORY_ACCESSES_MAX)
        forget_oldest(history);
}

static uint64_t likeness_of(const struct operation *operation) {
    uint64_t stacks = (uint64_t)operation->call.stack << 32 | operation->run->call.stack;
    return hash_word(hash_word(hash_word(0, stacks), operation->open_waits), operation->kind);
}

// Leaves the latest from each call site, if it is not settled.
static void thin_older(struct history *history, struct history_entry *entry) {
    struct operation_access *older = entry->older.items;
    struct key_map seen = {0};
    size_t first_kept = entry->older.count;
    for (size_t i = entry->older.count; i-- > 0;) {
        void **later = key_map_place(&seen, likeness_of(older[i].operation));
        if (*later || history_known(history, &older[i]) == GRADE_SETTLED)
            release_older(history, &older[i]);
        else
            older[--first_kept] = older[i];
        *later = entry;
    }
    history->count -= first_kept;
    entry->older.count -= first_kept;
    memmove(older, older + first_kept, entry->older.count * sizeof *older);
    key_map_free(&seen);
}

static void thin_if_full(struct history *history, struct history_entry *entry) {
    if (entry->older.count <= FEW_OLDER || entry->older.count < entry->older.capacity)
        return;
    thin_older(history, entry);
    ARRAY_RESERVE(entry->older, 2 * entry->older.count);
}

// A short list is kept free of repeats, and a long one is thinned whenever it has doubled.
__attribute__((noinline)) static void push_older(struct history *history, struct history_entry *entry,
                                                 const struct operation *successor) {
    for (size_t i = 0; entry->older.count <= FEW_OLDER && i < entry->older.count; i++) {
        if (operation_is_like(entry->older.items[i].operation, successor)) {
            release_older(history, &entry->older.items[i]);
            ARRAY_REMOVE(entry->older, i);
            history->count--;
        }
    }
    thin_if_full(history, entry);
    ARRAY_PUSH(entry->older, entry->latest);
    allocation_keep(entry->latest.access.block);
    history->count++;
    history->added++;
}

// An access just like the entry's takes its place, so a loop keeps one.
static void renew(struct history *history, struct history_entry *entry, const struct operation *successor) {
    if (operation_is_like(entry->latest.operation, successor)) {
        operation_release(entry->latest.operation);
    } else if (history_known(history, &entry->latest) == GRADE_SETTLED) {
        drop_older(history, entry);
        operation_release(entry->latest.operation);
    } else {
        push_older(history, entry, successor);
    }
    history->expected = entry->next ? entry->next : entry;
    if (entry->next) {
        DL_DELETE(history->by_age, entry);
        DL_APPEND(history->by_age, entry);
    }
}

__attribute__((noinline)) static struct history_entry *create(struct history *history, const struct access *access,
                                                              uint64_t key, struct byte_range extent) {
    struct backing *backing = access->allocation->backing;
    if (!backing->pending) {
        backing->pending = history->spare ? history->spare : NEW(struct pending_accesses);
        history->spare = backing->pending->next_spare;
    }
    struct history_entry *entry = pool_take(&entry_pool, sizeof *entry);
    entry->extent = (struct interval){extent.start, extent.end, .tag = key};
    entry->indexed = false;
    entry->user = 0;
    entry->older = (__typeof__(entry->older)){0};
    allocation_keep(access->allocation);
    allocation_keep(access->block);
    struct mode_entries *entries = entries_of(access);
    DL_APPEND2(entries->unindexed, entry, prev_unindexed, next_unindexed);
    DL_APPEND(history->by_age, entry);
    entries->count++;
    entries->reach = extent.end > entries->reach ? extent.end : entries->reach;
    history->count++;
    history->added++;
    return entry;
}

static size_t first_user_from(const struct mode_entries *entries, uint32_t lane) {
    size_t low = 0, high = entries->users.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (entries->users.items[middle].latest.own.lane < lane)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool user_is_at(const struct mode_entries *entries, size_t at, uint32_t lane) {
    return at < entries->users.count && entries->users.items[at].latest.own.lane == lane;
}

static void note_user(struct mode_entries *entries, struct history_entry *entry, const struct timestamp *timestamp) {
    struct byte_range extent = {entry->extent.start, entry->extent.end};
    if (!user_is_at(entries, entry->user, timestamp->own.lane)) {
        entry->user = (uint32_t)first_user_from(entries, timestamp->own.lane);
        if (!user_is_at(entries, entry->user, timestamp->own.lane))
            ARRAY_INSERT(entries->users, entry->user, (struct lane_user){.hull = extent});
    }
    struct lane_user *user = &entries->users.items[entry->user];
    user->latest = *timestamp;
    user->hull.start = extent.start < user->hull.start ? extent.start : user->hull.start;
    user->hull.end = extent.end > user->hull.end ? extent.end : user->hull.end;
}

// These products do not wait for each other, as a chain of hash_word would.
static uint64_t key_of(uint32_t lane, const struct access *access, struct byte_range extent) {
    uint64_t manner = (uint64_t)lane << 32 | access->mode | access->certainty << 8 | access->released << 16 |
                      access->provisional << 24 | access->scope << 25;
    uint64_t key = access->allocation->serial * 0x9e3779b97f4a7c15 + extent.start * 0xbf58476d1ce4e5b9 +
                   extent.end * 0x94d049bb133111eb + manner * 0xff51afd7ed558ccd;
    if (access->block || access->open)
        key = hash_word(key, (access->block ? access->block->size : 0) << 1 | access->open);
    if (!region_is_contiguous(&access->region))
        key = hash_bytes(key, &access->region, sizeof access->region);
    return hash_word(key, key >> 32);
}

static bool is_for(const struct history_entry *entry, uint32_t lane, const struct access *access) {
    const struct access *own = &entry->latest.access;
    return own->allocation == access->allocation && !own->block == !access->block && own->mode == access->mode &&
           own->region.start == access->region.start && entry->latest.operation->timestamp.own.lane == lane;
}

// Two keys collide once in an age, and the later access is then lost.
static void list_newest(struct history *history) {
    void **place = key_map_place(&history->by_key, history->unlisted->extent.tag);
    if (*place) {
        history->forgotten++;
        entries_remove(history, history->unlisted);
        return;
    }
    *place = history->unlisted;
    history->unlisted = NULL;
}

// NULL if there is none. A buffer that is filled piece by piece needs no search to tell.
static struct history_entry *entry_for(struct history *history, uint64_t key, uint32_t lane,
                                       const struct access *access, struct byte_range extent) {
    struct history_entry *entry = history->expected;
    if (!entry || entry->extent.tag != key) {
        bool is_new = !access->allocation->backing->pending || extent.end > entries_of(access)->reach;
        entry = is_new ? NULL : key_map_find(&history->by_key, key);
    }
    return entry && is_for(entry, lane, access) ? entry : NULL;
}

// Only a place in a stream or a graph stands for all that precedes it. The host's activities have none, and a blocking
// transfer that was overtaken has its own epoch beside its stream.
static struct timestamp frontier_at(const struct operation *operation) {
    struct timestamp place = operation->timestamp;
    if (operation->run == &no_graph_run)
        place.own = place.outer;
    return operation->kind == OPERATION_HOST ? (struct timestamp){0} : place;
}

void entries_add(struct history *history, struct operation *operation, const struct access *access,
                 const struct clock *clock) {
    struct byte_range extent = access_extent(access);
    uint32_t lane = operation->timestamp.own.lane;
    uint64_t key = key_of(lane, access, extent);
    if (history->unlisted)
        list_newest(history);
    bool follows_all = entries_all_precede(history, access->allocation->backing, clock);
    struct history_entry *entry = entry_for(history, key, lane, access, extent);
    if (entry) {
        renew(history, entry, operation);
        allocation_keep(access->block);
        release_block(history, entry->latest.access.block);
    } else {
        key_map_prefetch(&history->by_key, key);
        entry = history->unlisted = create(history, access, key, extent);
    }
    entry->latest.operation = operation_keep(operation);
    entry->latest.access = *access;
    note_user(entries_of(access), entry, &operation->timestamp);
    access->allocation->backing->pending->frontier = follows_all ? frontier_at(operation) : (struct timestamp){0};
}

static void insert_older(struct history *history, struct history_entry *entry, struct operation *operation,
                         const struct access *access) {
    size_t at = entry->older.count;
    while (at && entry->older.items[at - 1].operation->timestamp.own.tick > operation->timestamp.own.tick)
        at--;
    ARRAY_INSERT(entry->older, at, (struct operation_access){operation_keep(operation), *access});
    allocation_keep(access->block);
    history->count++;
    history->added++;
    thin_if_full(history, entry);
}

// NULL if the lane is not in the summary for the access's backing and mode.
static struct lane_user *user_of(const struct access *access, uint32_t lane) {
    if (!access->allocation->backing->pending)
        return NULL;
    struct mode_entries *entries = entries_of(access);
    size_t at = first_user_from(entries, lane);
    return user_is_at(entries, at, lane) ? &entries->users.items[at] : NULL;
}

void entries_add_late(struct history *history, struct operation *operation, const struct access *access) {
    struct byte_range extent = access_extent(access);
    struct epoch own = operation->timestamp.own;
    if (history->unlisted)
        list_newest(history);
    struct history_entry *entry = entry_for(history, key_of(own.lane, access, extent), own.lane, access, extent);
    if (entry && entry->latest.operation->timestamp.own.tick > own.tick) {
        if (!operation_is_like(entry->latest.operation, operation))
            insert_older(history, entry, operation, access);
        return;
    }
    const struct lane_user *user = user_of(access, own.lane);
    struct timestamp latest = user && user->latest.own.tick > own.tick ? user->latest : operation->timestamp;
    entries_add(history, operation, access, &operation->clock);
    user_of(access, own.lane)->latest = latest;
    access->allocation->backing->pending->frontier = (struct timestamp){0};
}

void entries_search(struct history *history, struct mode_entries *entries, struct byte_range range) {
    size_t before = history->found.count;
    for (struct history_entry *entry = entries->unindexed; entry; entry = entry->next_unindexed) {
        intervals_insert(&entries->tree, &entry->extent);
        entry->indexed = true;
    }
    entries->unindexed = NULL;
    intervals_overlapping(entries->tree, range.start, range.end, &history->found);
    entries->lately_found = history->found.count - before;
}

static bool entry_is_consistent(const struct history *history, const struct history_entry *entry) {
    const struct mode_entries *entries = entries_of(&entry->latest.access);
    struct epoch epoch = entry->latest.operation->timestamp.own;
    uint64_t frontier = entry->latest.access.allocation->backing->pending->frontier.own.tick;
    bool good = (entry == history->unlisted || key_map_find(&history->by_key, entry->extent.tag) == entry) &&
                entry->extent.end <= entries->reach &&
                (!frontier || entry->latest.operation->timestamp.outer.tick <= frontier);
    uint64_t reached = 0;
    ARRAY_EACH (older, entry->older) {
        struct epoch own = older->operation->timestamp.own;
        good &= own.lane == epoch.lane && reached <= own.tick && own.tick <= epoch.tick;
        reached = own.tick;
    }
    if (history_known(history, &entry->latest) == GRADE_SETTLED)
        return good;
    size_t at = first_user_from(entries, epoch.lane);
    return good && user_is_at(entries, at, epoch.lane) && entries->users.items[at].latest.own.tick >= epoch.tick &&
           entries->users.items[at].hull.start <= entry->extent.start &&
           entries->users.items[at].hull.end >= entry->extent.end;
}

static bool mode_is_consistent(const struct mode_entries *entries) {
    interval_list indexed = {0};
    intervals_overlapping(entries->tree, 0, UINT64_MAX, &indexed);
    size_t count = indexed.count;
    bool good = intervals_are_consistent(entries->tree);
    ARRAY_EACH (extent, indexed)
        good &= ((const struct history_entry *)*extent)->indexed;
    for (const struct history_entry *entry = entries->unindexed; entry; entry = entry->next_unindexed, count++)
        good &= !entry->indexed;
    for (size_t i = 1; i < entries->users.count; i++)
        good &= entries->users.items[i - 1].latest.own.lane < entries->users.items[i].latest.own.lane;
    ARRAY_FREE(indexed);
    return good && count == entries->count;
}

// Each mode is checked from one of its entries: the root of its tree, or else the first of its list.
bool history_is_consistent(const struct history *history) {
    bool good = key_map_is_consistent(&history->by_key);
    size_t entry_count = 0, access_count = 0;
    for (const struct history_entry *entry = history->by_age; entry; entry = entry->next, entry_count++) {
        const struct mode_entries *entries = entries_of(&entry->latest.access);
        if (entries->tree ? entries->tree == &entry->extent : entries->unindexed == entry)
            good &= mode_is_consistent(entries);
        good &= entry_is_consistent(history, entry);
        access_count += 1 + entry->older.count;
    }
    return good && entry_count == history->by_key.count + (history->unlisted != NULL) && access_count == history->count;
}
