// What makes two sightings one finding. Ids come from these keys, so their values must never change.
#pragma once

#include "checks/check.h"

struct call_site site_of_call(struct checks *checks, const struct call *call);
struct call_site site_of_operation(struct checks *checks, const struct operation *operation);
struct call_site site_with_word(struct call_site site, uint64_t word);
// For what identifies a finding and is no place.
static inline struct call_site site_of_word(uint64_t word) {
    return (struct call_site){word, word, word, CHOOSER_UNKNOWN};
}
// The same whichever site comes first. Notes the key that format version 1 gave the pair, if that differs.
uint64_t key_of_sites(struct checks *checks, const char *family, struct call_site site, struct call_site other);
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
