// Decides whether a conflict is a finding, and how grave. One that cannot be decided yet is held.
#include "checks/checks.h"

enum { HELD_MAX = 2048 };

struct held_conflict {
    struct conflict conflict;
    uint64_t count;
    bool may_be_ordered; // by a wait on memory
    bool relaunched;
};

static const struct party *guessed_party(const struct conflict *conflict) {
    return conflict->earlier.access.certainty == CERTAINTY_EXACT || !conflict->earlier.operation->kernel
               ? &conflict->later
               : &conflict->earlier;
}

static const char *guess_doubt(const struct conflict *conflict) {
    const struct party *guessed = guessed_party(conflict);
    const struct kernel *kernel = guessed->operation->kernel;
    if (!kernel || guessed->access.certainty == CERTAINTY_EXACT)
        return "This is a guess: the work may not run, or the two patterns are too intricate to compare";
    if (guessed->operation->unmeasured)
        return "This is still a guess";
    return kernel->summary ? "This is a guess: the access depends on data or on a condition that the launch does not "
                             "show. --confirm settles it by measuring"
                           : "This is a guess: the kernel was handed a pointer, and no PTX shows what it touches. "
                             "--confirm settles it by measuring";
}

// What keeps a conflict that nothing orders from being an error.
static const char *doubt_of(const struct held_conflict *held) {
    const struct conflict *conflict = &held->conflict;
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    if (conflict->certainty != CERTAINTY_EXACT)
        return guess_doubt(conflict);
    if (held->may_be_ordered)
        return "A wait on memory, or for another process, lies between them and may order them unseen";
    if (earlier->signals && later->signals)
        return "Both kernels signal through memory, so they may order themselves";
    if (conflict->known == GRADE_POSSIBLE)
        return "Work that follows the first one sets a flag: if the host polls it before going on, all is well";
    if (conflict->behind_host_function)
        return "A host function runs before the GPU's work: if it waits for this access, all is well";
    if (later->kind == OPERATION_HOST && conflict->earlier.access.mode == ACCESS_ATOMIC)
        return "The kernel's access is atomic: if the CPU is polling it on purpose, all is well";
    return NULL;
}

static struct verdict verdict_of(const struct held_conflict *held) {
    struct verdict verdict = {
        SEVERITY_NOTE,
        "Today's drivers order them all the same, because a free or a copy of pageable or managed "
        "memory blocks the host, but CUDA does not promise that",
        .count = held->count, .relaunched = held->relaunched};
    if (held->conflict.known < GRADE_PRACTICAL) {
        verdict.doubt = doubt_of(held);
        if (held->conflict.certainty != CERTAINTY_EXACT)
            verdict.unmeasured = guessed_party(&held->conflict)->operation->unmeasured;
        verdict.severity = verdict.doubt ? SEVERITY_WARNING : SEVERITY_ERROR;
    }
    return verdict;
}

// Polling a flag is a protocol, and a guess about what is safe in practice is not worth a word.
static bool is_harmless(const struct conflict *conflict) {
    const struct access *gpu = &conflict->earlier.access;
    if (conflict->kind == CONFLICT_RACE && conflict->later.operation->kind == OPERATION_HOST && gpu->signals &&
        (gpu->mode != ACCESS_ATOMIC || gpu->polls || conflict->known == GRADE_POSSIBLE))
        return true;
    return conflict->known >= GRADE_PRACTICAL && conflict->certainty != CERTAINTY_EXACT;
}

// Refilling a graph's input is a relaunch hazard if another launch follows, and a plain race if none does.
static bool awaits_relaunch(const struct held_conflict *held) {
    const struct party *earlier = &held->conflict.earlier, *later = &held->conflict.later;
    return held->conflict.kind == CONFLICT_RACE && earlier->operation->run.number == 1 && !held->relaunched &&
           !later->operation->run.number && later->operation->kind != OPERATION_HOST &&
           earlier->access.mode == ACCESS_READ;
}

// Returns false if it must wait. With `now`, it is judged on what is known.
static bool settle(struct checks *checks, struct held_conflict *held, bool now) {
    const struct conflict *conflict = &held->conflict;
    struct gap *gap;
    enum gap_verdict gaps = gaps_judge(&checks->process, conflict, &gap);
    // Kernels that merely point into one allocation, which turns out to hold several buffers, are no finding.
    bool remote = conflict->certainty == CERTAINTY_REMOTE;
    if (gaps == GAP_ORDERS || (remote && conflict->allocation->subdivided))
        return true;
    held->may_be_ordered |= gaps == GAP_MAY_ORDER || (now && gaps == GAP_UNDECIDED && gap->kind >= GAP_VALUE);
    if (gaps == GAP_IS_CAUSE && conflict->kind == CONFLICT_RACE && !remote) {
        events_report_race(checks, conflict, gap, verdict_of(held));
        return true;
    }
    if (!now && (gaps == GAP_UNDECIDED || (remote && !conflict->allocation->death) || awaits_relaunch(held)))
        return false;
    if (conflict->kind == CONFLICT_RACE)
        races_report(checks, conflict, verdict_of(held));
    else
        lifetimes_report(checks, conflict, verdict_of(held));
    return true;
}

static bool is_repeat_of(const struct party *a, const struct party *b) {
    return a->operation->call.stack == b->operation->call.stack && a->operation->gaps == b->operation->gaps &&
           a->operation->stream.number == b->operation->stream.number &&
           a->operation->run.exec == b->operation->run.exec;
}

// A repeat's later operations stand for the earlier ones: what orders them orders those too.
static bool merge_repeat(struct checks *checks, const struct conflict *conflict) {
    ARRAY_EACH (held, checks->held) {
        const struct conflict *old = &held->conflict;
        if (old->allocation == conflict->allocation && old->certainty == conflict->certainty &&
            old->kind == conflict->kind && old->known == conflict->known &&
            is_repeat_of(&old->earlier, &conflict->earlier) && is_repeat_of(&old->later, &conflict->later)) {
            conflict_keep(conflict);
            conflict_release(old);
            held->conflict = *conflict;
            held->count++;
            return true;
        }
    }
    return false;
}

void conflicts_take(struct checks *checks, const struct conflict *conflict) {
    struct held_conflict held = {*conflict, .count = 1};
    if (is_harmless(conflict) || libraries_own(checks, conflict))
        return;
    const struct party *parties[] = {&conflict->earlier, &conflict->later};
    for (size_t i = 0; i < COUNT_OF(parties); i++)
        if (parties[i]->access.certainty != CERTAINTY_EXACT)
            checks_question(checks, parties[i]->operation->kernel);
    bool now = checks->options.impatient && conflict->certainty == CERTAINTY_EXACT;
    if (settle(checks, &held, now) || merge_repeat(checks, conflict))
        return;
    if (checks->held.count < HELD_MAX) {
        conflict_keep(conflict);
        ARRAY_PUSH(checks->held, held);
    } else if (conflict->certainty != CERTAINTY_REMOTE) {
        settle(checks, &held, true);
    }
}

static void settle_held(struct checks *checks, bool now) {
    size_t kept = 0;
    ARRAY_EACH (held, checks->held) {
        if (settle(checks, held, now))
            conflict_release(&held->conflict);
        else
            checks->held.items[kept++] = *held;
    }
    checks->held.count = kept;
}

void conflicts_reconsider(struct checks *checks) {
    settle_held(checks, false);
}

void conflicts_record(struct checks *checks, const struct record *record) {
    uint64_t lessons = checks->process.order.lanes.lessons;
    if (!checks->held.count ||
        (record->type != RECORD_GRAPH_LAUNCH && record->type != RECORD_FREE && checks->seen_lessons == lessons))
        return;
    checks->seen_lessons = lessons;
    if (record->type == RECORD_GRAPH_LAUNCH) {
        const struct exec *exec =
            TABLE_FIND(checks->process.graphs.execs, ((const struct pair_record *)record)->object);
        ARRAY_EACH (held, checks->held) {
            const struct graph_run *run = &held->conflict.earlier.operation->run;
            held->relaunched |= exec && exec->serial == run->exec && exec->launches > run->number;
        }
    }
    settle_held(checks, false);
}

void conflicts_finish(struct checks *checks) {
    settle_held(checks, true);
    ARRAY_FREE(checks->held);
}
