#include "kernel/sass/run/bases.h"

enum { SETS_MAX = 1024 };

static const struct base_set everything = {{ANY_ARGUMENT_BASE, LOCAL_BASE, UNKNOWN_BASE}};

struct base_set bases_members(const struct bases *bases, base of) {
    return of == FIRST_SET_BASE  ? everything
           : of > FIRST_SET_BASE ? bases->sets.items[of - FIRST_SET_BASE - 1]
                                 : (struct base_set){{of}};
}

// Returns false if it is full. Any argument stands for each.
static bool set_insert(struct base_set *set, base added) {
    struct base_set old = *set;
    size_t count = 0;
    bool any = added == ANY_ARGUMENT_BASE, placed = false;
    MEMBER_EACH (member, old)
        if (*member == added || (*member == ANY_ARGUMENT_BASE && base_is_argument(added)))
            return true;
    if (old.members[SET_SIZE - 1])
        return false;
    *set = (struct base_set){{NO_BASE}};
    MEMBER_EACH (member, old) {
        if (!placed && (placed = added < *member))
            set->members[count++] = added;
        if (!(any && base_is_argument(*member)))
            set->members[count++] = *member;
    }
    if (!placed)
        set->members[count] = added;
    return true;
}

base bases_join(struct bases *bases, base a, base b) {
    if (a == b || !a || !b)
        return a ? a : b;
    if (a == FIRST_SET_BASE || b == FIRST_SET_BASE)
        return FIRST_SET_BASE;
    struct base_set joined = bases_members(bases, a), other = bases_members(bases, b);
    MEMBER_EACH (member, other)
        if (!set_insert(&joined, *member))
            return FIRST_SET_BASE;
    if (!joined.members[1])
        return joined.members[0];
    size_t index = 0;
    while (index < bases->sets.count && memcmp(&bases->sets.items[index], &joined, sizeof joined) != 0)
        index++;
    if (index == SETS_MAX)
        return FIRST_SET_BASE;
    if (index == bases->sets.count)
        ARRAY_PUSH(bases->sets, joined);
    return (base)(FIRST_SET_BASE + 1 + index);
}

bool bases_have_variable(const struct bases *bases, base of) {
    struct base_set set = bases_members(bases, of);
    MEMBER_EACH (member, set)
        if (base_is_variable(*member) || *member == UNKNOWN_BASE)
            return true;
    return false;
}

bool bases_pin(struct bases *bases, base pinned) {
    struct base_set set = bases_members(bases, pinned);
    MEMBER_EACH (member, set)
        if (base_is_argument(*member))
            inputs_pin(bases->inputs, *member - FIRST_ARGUMENT_BASE);
    return !bases_have_variable(bases, pinned);
}
