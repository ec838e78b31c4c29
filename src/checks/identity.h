// What makes two sightings one finding. Ids come from these keys, so their values must never change.
#pragma once

#include "checks/check.h"

uint64_t site_of_call(struct checks *checks, const struct call *call);
uint64_t site_of_operation(struct checks *checks, const struct operation *operation);
uint64_t conflict_key(struct checks *checks, const struct conflict *conflict);

// The two sides of a conflict that is not a race.
struct lifetime_sides {
    const struct operation_access *use;
    const struct operation *bound; // the allocation or the free
    enum finding_kind kind;
};
struct lifetime_sides lifetime_sides_of(const struct conflict *conflict);

// The call to put a fix beside: the launch, for a node of a graph.
static inline const struct call *submitting_call(const struct operation *operation) {
    return operation->run->number ? &operation->run->call : &operation->call;
}
