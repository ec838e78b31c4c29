// Words uses that lie outside their allocation's life.
#include "checks/wording.h"

struct sides {
    const struct party *use;
    const struct operation *bound; // the allocation or the free
};

static void word_after_free(struct checks *checks, struct finding *finding, const struct conflict *conflict,
                            struct sides sides, struct text *why) {
    const struct operation *user = sides.use->operation, *death = sides.bound;
    struct phrase noun = phrase_noun(checks, user), stream = phrase_stream(user->stream);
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
        text_add(why, "the free is ordered only in %s, which does not wait for %s", phrase_stream(death->stream).text,
                 stream.text);
        finding->fix = alloc_format("record an event on %s after %s, and make %s wait for it before %s", stream.text,
                                    used.text, phrase_stream(death->stream).text, freed.text);
    } else {
        text_add(why, "%s does not wait for work that uses it", phrase_call(checks, &death->call).text);
        finding->fix = alloc_format("wait for the work at %s before %s", used.text, freed.text);
    }
}

static void word_before_alloc(struct checks *checks, struct finding *finding, struct sides sides, struct text *why) {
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
    struct phrase owner = phrase_stream(birth->stream), stream = phrase_stream(user->stream);
    text_add(why,
             "the pointer is returned at once, but the memory exists only when %s gets there, and %s does not "
             "wait for that",
             owner.text, stream.text);
    finding->fix = alloc_format("record an event on %s after %s, and make %s wait for it before %s", owner.text,
                                phrase_place(checks, finding, submitting_call(birth)).text, stream.text,
                                phrase_place(checks, finding, submitting_call(user)).text);
}

static void word_stale(struct checks *checks, struct finding *finding, const struct conflict *conflict,
                       struct sides sides, struct text *why) {
    const struct allocation *owner = memory_at(&checks->process.memory, conflict->allocation->range.start);
    finding->message = alloc_format("%s uses memory that was freed after the node was made",
                                    phrase_noun(checks, sides.use->operation).text);
    text_add(why, "a graph holds addresses, and does not keep their memory alive");
    if (owner) {
        text_add(why, "; the address now belongs to ");
        add_allocation(checks, why, owner);
    }
    finding->fix = alloc_format("keep the memory until the graph's last launch, or update or rebuild the graph "
                                "after %s",
                                phrase_place(checks, finding, submitting_call(sides.bound)).text);
}

static enum finding_kind kind_of(const struct conflict *conflict, const struct operation *bound) {
    if (conflict->kind != CONFLICT_AFTER_FREE)
        return conflict->kind == CONFLICT_STALE ? FINDING_GRAPH_STALE_MEMORY : FINDING_USE_BEFORE_ALLOC;
    bool freed_by_launch = bound->run.number && bound->call.began == bound->run.call.began;
    return freed_by_launch ? FINDING_GRAPH_RELAUNCH : FINDING_USE_AFTER_FREE;
}

void lifetimes_report(struct checks *checks, const struct conflict *conflict, struct verdict verdict) {
    bool bound_is_later = conflict->kind == CONFLICT_AFTER_FREE && conflict->later.operation->kind == OPERATION_FREE;
    struct sides sides = bound_is_later ? (struct sides){&conflict->earlier, conflict->later.operation}
                                        : (struct sides){&conflict->later, conflict->earlier.operation};
    const struct operation *user = sides.use->operation;
    enum finding_kind kind = kind_of(conflict, sides.bound);
    uint64_t use_site = site_of_operation(checks, user);
    if (kind == FINDING_GRAPH_STALE_MEMORY)
        use_site = site_of_call(checks, &user->run.call);
    uint64_t key = finding_key(finding_kind_names[kind], use_site, site_of_operation(checks, sides.bound));
    struct finding *finding = checks_report(checks, key, kind, verdict.severity, verdict.count);
    if (!finding)
        return;
    struct text why = {0}, memory = {0};
    bool only_frees = user->kind == OPERATION_FREE;
    cite_operation(checks, finding, only_frees ? "freed" : NULL, user, only_frees ? NULL : &sides.use->access);
    cite_operation(checks, finding, kind == FINDING_USE_BEFORE_ALLOC ? "allocated" : "freed", sides.bound, NULL);
    add_allocation(checks, &memory, conflict->allocation);
    finding->memory = text_take(&memory);
    if (conflict->kind == CONFLICT_AFTER_FREE)
        word_after_free(checks, finding, conflict, sides, &why);
    else if (conflict->kind == CONFLICT_BEFORE_ALLOC)
        word_before_alloc(checks, finding, sides, &why);
    else
        word_stale(checks, finding, conflict, sides, &why);
    set_why(finding, &why, verdict);
}
