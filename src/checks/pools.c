#include "checks/pools.h"

#include <stdio.h>

#include "checks/remedies.h"
#include "memory/block_value.h"

// A graph's addresses were chosen long before the blocks that lie there now.
static bool has_changed_hands(const struct conflict *race) {
    const struct allocation *former = race->earlier.access.block, *latter = race->later.access.block;
    return former && latter && former->death && former->death->call.name &&
           former->death->call.began <= latter->call.began && !race->earlier.operation->run->number &&
           !race->later.operation->run->number;
}

// Autograd's thread has no Python line to give.
static struct phrase phrase_where(struct checks *checks, const struct finding *finding, const struct call *call) {
    struct phrase where = {""};
    if (call->stack)
        snprintf(where.text, sizeof where.text, " at %.190s", phrase_place(checks, finding, call).text);
    return where;
}

void pools_explain_race(struct checks *checks, struct finding *finding, const struct conflict *race, struct text *why) {
    if (!has_changed_hands(race))
        return;
    const struct access *access = &race->earlier.access;
    const struct call *freed = &access->block->death->call, *reused = &race->later.access.block->call;
    struct phrase stream = phrase_stream(checks->process, race->earlier.operation->stream);
    struct text both = {0};
    text_add(&both, "this block was freed%s while %s still %s it, and given out again%s; %s",
             phrase_where(checks, finding, freed).text, stream.text,
             access->direction_unknown     ? "used"
             : access->mode == ACCESS_READ ? "read"
                                           : "wrote",
             phrase_where(checks, finding, reused).text, why->chars);
    free(why->chars);
    *why = both;
    if (package_of_race(checks, race) != PACKAGE_PYTORCH)
        return;
    offer_first(finding, alloc_format("if the tensor x that was allocated%s belongs to another stream, call "
                                      "x.record_stream(s) before it is freed%s",
                                      phrase_where(checks, finding, &access->block->call).text,
                                      phrase_where(checks, finding, freed).text));
}

static void report(struct checks *checks, void *state, const struct verdict *verdict) {
    const struct conflict *conflict = verdict->conflict;
    (void)state;
    struct finding *finding = conflict->kind == CONFLICT_OVERWRITTEN
                                  ? checks_report_verdict(checks, verdict->key, FINDING_GRAPH_STALE_MEMORY, verdict)
                                  : NULL;
    if (!finding)
        return;
    const struct operation *node = conflict->earlier.operation;
    struct text why = {0}, memory = {0};
    cite_operation(checks, finding, "given its value", conflict->allocation->value->writer, NULL);
    cite_operation(checks, finding, "overwritten", node, &conflict->earlier.access);
    finding->primary = finding->citations.count - 1;
    cite_operation(checks, finding, "then read", conflict->later.operation, &conflict->later.access);
    add_owner(checks, finding, &memory, &conflict->later.access);
    finding->memory = text_take(&memory);
    finding->message =
        alloc_format("%s overwrites a live block, whose value is then read", phrase_noun(checks, node).text);
    text_add(&why,
             "the node made at %s still writes where a temporary of its graph was, and the pool has given that "
             "memory out again",
             phrase_place(checks, finding, &node->call).text);
    finding->fix = alloc_format("allocate it before the first capture, give the graphs a pool each, or use or copy its "
                                "value before the launch at %s",
                                phrase_place(checks, finding, &node->run->call).text);
    set_why(finding, &why, verdict->doubt, verdict->unmeasured);
}

const struct check pools_check = {.verdict = report};
