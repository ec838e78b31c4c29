#include "checks/repeats.h"

// An access that loses its place here only has its next race shown as a finding of its own.
enum { RACED_ACCESSES = 4096 };

// An access, and the first races that it was found in. Whatever follows the other operation races with it for the
// same reason, and so does whatever else the host does.
struct raced_access {
    uint64_t tick, bytes; // the second is a hash
    struct timestamp other;
    struct first_race {
        uint64_t key;
        unsigned strength;
    } with_work, with_host;
};

static bool overwrites(const struct operation_access *later, const struct operation_access *earlier) {
    const struct access *write = &later->access;
    return write->mode == ACCESS_WRITE && write->certainty == CERTAINTY_EXACT && !earlier->access.open &&
           write->allocation == earlier->access.allocation && later->operation->kind != OPERATION_HOST &&
           clock_covers(&later->operation->clock, &earlier->operation->timestamp) &&
           region_covers(&write->region, &earlier->access.region);
}

// Waiting for the first one's earlier access is waiting for the second one's too.
static bool cures(const struct conflict *leader, const struct conflict *repeat) {
    return (conflicts_share_lane(leader, repeat) || overwrites(&leader->earlier, &repeat->earlier)) &&
           conflict_outranks(leader, repeat);
}

static struct keyed_conflict *leader_among(struct keyed_conflict *conflicts, size_t count, struct keyed_conflict *own) {
    for (struct keyed_conflict *previous = NULL; own != previous;) {
        previous = own;
        for (size_t i = 0; i < count; i++)
            if (cures(conflicts[i].conflict, own->conflict))
                own = &conflicts[i];
    }
    return own;
}

static struct raced_access *raced_access_of(struct repeats *repeats, const struct operation_access *made) {
    const struct access *access = &made->access;
    uint64_t tick = made->operation->timestamp.own.tick;
    uint64_t bytes = hash_word(hash_word(access->mode, access->allocation->serial), access->region.start);
    if (!repeats->raced)
        repeats->raced = alloc_zeroed(RACED_ACCESSES * sizeof *repeats->raced);
    struct raced_access *raced = &repeats->raced[(tick + bytes) % RACED_ACCESSES];
    if (raced->tick != tick || raced->bytes != bytes) {
        raced->tick = tick;
        raced->bytes = bytes;
        raced->with_work.strength = raced->with_host.strength = 0;
    }
    return raced;
}

static uint64_t earlier_leader(struct repeats *repeats, const struct process *process,
                               const struct keyed_conflict *keyed, const struct clock *clock) {
    const struct conflict *conflict = keyed->conflict;
    struct raced_access *raced = raced_access_of(repeats, &conflict->earlier);
    bool by_host = conflict->later.operation->kind == OPERATION_HOST;
    struct first_race *first = by_host ? &raced->with_host : &raced->with_work;
    unsigned strength = conflict_strength(conflict);
    if (strength <= first->strength &&
        (by_host || clock_covers(clock, &raced->other) || process_known(process, &raced->other) != GRADE_NONE))
        return first->key;
    // An open wait may yet explain this conflict and not the next.
    if (conflict->earlier.operation->open_waits)
        return 0;
    *first = (struct first_race){keyed->key, strength};
    if (!by_host)
        raced->other = conflict->later.operation->timestamp;
    return 0;
}

void repeats_find_leaders(struct repeats *repeats, const struct process *process, struct keyed_conflict *conflicts,
                          size_t count, const struct clock *clock) {
    for (struct keyed_conflict *own = conflicts; own < conflicts + count; own++)
        if (own->conflict->kind == CONFLICT_RACE && (count == 1 || leader_among(conflicts, count, own) == own))
            own->leader = earlier_leader(repeats, process, own, clock);
    for (struct keyed_conflict *own = conflicts; count > 1 && own < conflicts + count; own++) {
        const struct keyed_conflict *leader = leader_among(conflicts, count, own);
        if (leader != own)
            own->leader = leader->leader ? leader->leader : leader->key;
    }
}

void repeats_free(struct repeats *repeats) {
    free(repeats->raced);
}
