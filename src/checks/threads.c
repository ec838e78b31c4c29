// --strict-threads. A second model of the process lets each thread know only what it has learnt itself.
// A conflict there, on work that some other thread knew to be complete, is ordered by nothing that we can see.
#include "checks/checks.h"

struct strict_model {
    struct observer observer;
    struct checks *checks;
    struct process process;
    struct coverage coverage; // the first model's counts are the ones reported
};

static void on_conflict(struct observer *observer, const struct conflict *conflict) {
    if (conflict->kind != CONFLICT_RACE || conflict->known < GRADE_PRACTICAL ||
        conflict->certainty != CERTAINTY_EXACT || conflict->earlier.access.released != GRADE_NONE ||
        conflict->earlier.access.signals)
        return;
    races_report(((struct strict_model *)observer)->checks, conflict,
                 (struct verdict){SEVERITY_WARNING,
                                  "Only another thread had seen the first one finish. If that thread tells this one "
                                  "so, through a lock, a queue or a join, all is well; if not, the order was luck",
                                  .count = 1});
}

struct strict_model *threads_create(struct checks *checks) {
    struct strict_model *model = NEW(struct strict_model);
    model->observer = observer_of_nothing;
    model->observer.conflict = on_conflict;
    model->checks = checks;
    process_init(&model->process, checks->process.id, &model->observer, &model->coverage, (struct frame_source){0});
    model->process.order.threads_apart = true;
    return model;
}

void threads_take(struct strict_model *model, const struct record *record) {
    if (record->type != RECORD_FRAMES && record->type != RECORD_NAME)
        process_take(&model->process, record);
}

void threads_finish(struct strict_model *model) {
    process_end(&model->process);
    process_free(&model->process);
    coverage_free(&model->coverage);
    free(model);
}
