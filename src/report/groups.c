#include "report/groups.h"

// The leader's wait goes just before its later call. It then covers all that the source has been given so far, and
// holds up all that the thread does afterwards: in the waiting stream, or anywhere if the host itself waits.
static bool cures(const struct finding *leader, const struct finding *other) {
    const struct missing_wait *added = &leader->missing_wait, *lacked = &other->missing_wait;
    return leader->process == other->process && leader->severity >= other->severity &&
           added->source == lacked->source && added->thread == lacked->thread &&
           (!added->waiter || added->waiter == lacked->waiter) && lacked->after < added->before &&
           added->before <= lacked->before;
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
        if (finding->missing_wait.source && finding->shown_count && !finding->shown_under &&
            finding->standing == STANDING_NEW)
            ARRAY_PUSH(leaders, finding);
    ARRAY_EACH (finding, *fresh)
        if ((*finding)->missing_wait.source)
            ARRAY_PUSH(races, *finding);
    if (races.count)
        qsort(races.items, races.count, sizeof(struct finding *), by_need);
    ARRAY_EACH (race, races) {
        const struct finding *leader = leader_for(&leaders, *race);
        if (leader)
            (*race)->shown_under = leader->key;
        else
            ARRAY_PUSH(leaders, *race);
    }
    ARRAY_FREE(leaders);
    ARRAY_FREE(races);
}
