#include "report/timeline.h"

struct timeline *timeline_create(void) {
    return NULL;
}

void timeline_take(struct timeline *timeline, const struct record *record) {
    (void)timeline, (void)record;
}

void timeline_write(FILE *out, struct timeline *timeline, const struct analysis *analysis) {
    (void)out, (void)timeline, (void)analysis;
}

void timeline_free(struct timeline *timeline) {
    (void)timeline;
}
