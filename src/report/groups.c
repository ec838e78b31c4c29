#include "report/groups.h"

#include "base/table.h"

static const struct citation *later_side(const struct finding *race) {
    return &race->citations.items[race->primary];
}

static bool runs_line(const struct stack *stack, const struct frame *line) {
    ARRAY_EACH (frame, stack->frames)
        if (frames_share_line(frame, line))
            return true;
    return false;
}

// A wait before a line runs whenever that line does. It comes too early only for work that the line itself queues.
static bool shares_later_call(const struct finding *leader, const struct finding *other) {
    const struct frame *line = citation_top(leader, later_side(leader));
    const char *place = later_side(leader)->place, *others_place = later_side(other)->place;
    return line && line->place.line && place && others_place && strcmp(place, others_place) == 0 &&
           runs_line(later_side(other)->stack, line) && !runs_line(other->citations.items[0].stack, line);
}

// The leader's wait goes just before its later call. It then covers all that the source has been given so far, and
// holds up all that the thread does afterwards: in the waiting stream, or anywhere if the host itself waits.
static bool cures(const struct finding *leader, const struct finding *other) {
    const struct missing_wait *added = &leader->missing_wait, *lacked = &other->missing_wait;
    return leader->process == other->process && leader->severity >= other->severity &&
           added->source == lacked->source && added->thread == lacked->thread &&
           (!added->waiter || added->waiter == lacked->waiter) &&
           ((lacked->after < added->before && added->before <= lacked->before) || shares_later_call(leader, other));
}

// A member with its leader's later call shows another time at which the leader's wait would have run.
static bool may_lead(const struct findings *findings, const struct finding *finding) {
    const struct finding *leader = TABLE_FIND(findings->table, finding->shown_under);
    return !finding->shown_under || (leader && leader->missing_wait.waiter == finding->missing_wait.waiter &&
                                     shares_later_call(leader, finding));
}

// Where two are alike, the one whose earlier call came last has a fix that reads right for both.
static int by_need(const void *one, const void *other) {
    const struct finding *a = *(struct finding *const *)one, *b = *(struct finding *const *)other;
    if (a->missing_wait.before != b->missing_wait.before)
        return a->missing_wait.before < b->missing_wait.before ? -1 : 1;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    if (a->missing_wait.after != b->missing_wait.after)
        return a->missing_wait.after > b->missing_wait.after ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

static const struct finding *leader_for(const finding_list *leaders, const struct finding *finding) {
    ARRAY_EACH (leader, *leaders)
        if (cures(*leader, finding))
            return *leader;
    return NULL;
}

void groups_form(const finding_list *fresh, const struct findings *findings) {
    finding_list leaders = {0}, races = {0};
    HASH_EACH (finding, findings->table)
        if (finding->missing_wait.source && finding->shown_count && finding->standing == STANDING_NEW &&
            may_lead(findings, finding))
            ARRAY_PUSH(leaders, finding);
    ARRAY_EACH (finding, *fresh)
        if ((*finding)->missing_wait.source)
            ARRAY_PUSH(races, *finding);
    if (races.count)
        qsort(races.items, races.count, sizeof(struct finding *), by_need);
    ARRAY_EACH (race, races) {
        const struct finding *leader = leader_for(&leaders, *race);
        if (leader)
            (*race)->shown_under = leader->shown_under ? leader->shown_under : leader->key;
        if (may_lead(findings, *race))
            ARRAY_PUSH(leaders, *race);
    }
    ARRAY_FREE(leaders);
    ARRAY_FREE(races);
}
