// Uses that lie outside their allocation's life.
#include "checks/wording.h"

static void word_after_free(struct checks *checks, struct finding *finding, const struct conflict *conflict,
                            struct lifetime_sides sides, struct text *why) {
    const struct operation *user = sides.use->operation, *death = sides.bound;
    struct phrase noun = phrase_noun(checks, user), stream = phrase_stream(checks->process, user->stream);
    struct phrase used = phrase_place(checks, finding, submitting_call(user));
    struct phrase freed = phrase_place(checks, finding, submitting_call(death));
    const char *what = conflict->allocation->kind >= MEMORY_TEXTURE ? "an object is destroyed" : "memory is freed";
    if (sides.use == &conflict->later) {
        finding->message = alloc_format("%s uses memory that was already freed", noun.text);
        text_add(why, "work that is submitted after the free must not touch the memory, whatever its stream");
        finding->fix = alloc_format("move the free at %s after the use at %s", freed.text, used.text);
        return;
    }
    finding->message = alloc_format("%s while %s may still be using it", what, noun.text);
    if (operation_same_run(user, death)) {
        text_add(why, "no path of edges leads from the use to the free");
        finding->fix = alloc_format("make the node made at %s depend on the node made at %s",
                                    phrase_place(checks, finding, &death->call).text,
                                    phrase_place(checks, finding, &user->call).text);
    } else if (death->stream.number && user->stream.number) {
        text_add(why, "the free is ordered only in %s, which does not wait for %s",
                 phrase_stream(checks->process, death->stream).text, stream.text);
        finding->fix = alloc_format("record an event on %s after %s, and make %s wait for it before %s", stream.text,
                                    used.text, phrase_stream(checks->process, death->stream).text, freed.text);
    } else {
        text_add(why, "%s does not wait for work that uses it", phrase_call(checks, &death->call).text);
        finding->fix = alloc_format("wait for the work at %s before %s", used.text, freed.text);
    }
}

static void word_before_alloc(struct checks *checks, struct finding *finding, struct lifetime_sides sides,
                              struct text *why) {
    const struct operation *user = sides.use->operation, *birth = sides.bound;
    finding->message = alloc_format("%s may %s memory before it is allocated", phrase_noun(checks, user).text,
                                    user->kind == OPERATION_FREE ? "release" : "use");
    if (operation_same_run(user, birth)) {
        text_add(why, "no path of edges leads from the allocation to the use");
        finding->fix = alloc_format("make the node made at %s depend on the node made at %s",
                                    phrase_place(checks, finding, &user->call).text,
                                    phrase_place(checks, finding, &birth->call).text);
        return;
    }
    struct phrase owner = phrase_stream(checks->process, birth->stream),
                  stream = phrase_stream(checks->process, user->stream);
    text_add(why,
             "the pointer is returned at once, but the memory exists only when %s gets there, and %s does not "
             "wait for that",
             owner.text, stream.text);
    finding->fix = alloc_format("record an event on %s after %s, and make %s wait for it before %s", owner.text,
                                phrase_place(checks, finding, submitting_call(birth)).text, stream.text,
                                phrase_place(checks, finding, submitting_call(user)).text);
}

static void word_stale(struct checks *checks, struct finding *finding, const struct conflict *conflict,
                       struct lifetime_sides sides, struct text *why) {
    const struct allocation *owner = process_allocation_at(checks->process, allocation_address(conflict->allocation));
    finding->message = alloc_format("%s uses memory that was freed after the node was made",
                                    phrase_noun(checks, sides.use->operation).text);
    text_add(why, "a graph holds addresses, and does not keep their memory alive");
    bool is_block = conflict->allocation->kind == MEMORY_BLOCK;
    if (owner && (!is_block || owner->call.began > conflict->allocation->call.began)) {
        text_add(why, "; the address now belongs to ");
        add_allocation(checks, finding, why, owner);
    }
    const char *remedy =
        process_stack(checks->process, sides.use->operation->run->call.stack, NULL)->package == PACKAGE_PYTORCH
            ? "keep a reference to the tensor until the graph's last replay, and give it new values "
              "with copy_(); or capture the graph again"
            : "keep the memory until the graph's last launch, or update or rebuild the graph";
    finding->fix =
        alloc_format("%s after %s", remedy, phrase_place(checks, finding, submitting_call(sides.bound)).text);
}

static void report(struct checks *checks, void *state, const struct verdict *verdict) {
    const struct conflict *conflict = verdict->conflict;
    (void)state;
    if (conflict->kind == CONFLICT_RACE || conflict->kind == CONFLICT_OVERWRITTEN)
        return;
    struct lifetime_sides sides = lifetime_sides_of(conflict);
    const struct operation *user = sides.use->operation;
    struct finding *finding = checks_report_verdict(checks, verdict->key, sides.kind, verdict);
    if (!finding)
        return;
    struct text why = {0}, memory = {0};
    bool only_frees = user->kind == OPERATION_FREE;
    cite_operation(checks, finding, only_frees ? "freed" : NULL, user, only_frees ? NULL : &sides.use->access);
    cite_operation(checks, finding, sides.kind == FINDING_USE_BEFORE_ALLOC ? "allocated" : "freed", sides.bound, NULL);
    add_allocation(checks, finding, &memory, conflict->allocation);
    finding->memory = text_take(&memory);
    if (conflict->kind == CONFLICT_AFTER_FREE)
        word_after_free(checks, finding, conflict, sides, &why);
    else if (conflict->kind == CONFLICT_BEFORE_ALLOC)
        word_before_alloc(checks, finding, sides, &why);
    else
        word_stale(checks, finding, conflict, sides, &why);
    set_why(finding, &why, verdict->doubt, verdict->unmeasured);
}

const struct check lifetimes_check = {.verdict = report};
