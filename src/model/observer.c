#include "model/observer.h"

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"
static void ignore_record(struct observer *self, const struct record *record, const struct order_step *step) {}
static void ignore_operation(struct observer *self, struct operation *operation, const access_list *accesses) {}
static void ignore_captured(struct observer *self, uint64_t capture, struct operation *operation,
                            const access_list *accesses) {}
static void ignore_conflict(struct observer *self, const struct conflict *conflict) {}
static void ignore_gap(struct observer *self, struct gap *gap) {}
static void ignore_hazard(struct observer *self, const struct graph_hazard *hazard) {}
// NOLINTEND(misc-unused-parameters)

const struct observer observer_of_nothing = {ignore_record,   ignore_operation, ignore_captured,
                                             ignore_conflict, ignore_gap,       ignore_hazard};
