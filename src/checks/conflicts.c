// Decides whether a conflict is a finding, and how grave, and announces the verdict to the checks that word it.
// One that cannot be decided yet is held.
#include "checks/identity.h"
#include "checks/libraries.h"
#include "checks/repeats.h"

enum { HELD_MAX = 2048, RECENT_PAIRS = 256 };

extern const struct check conflicts_check;

// What is known of a conflict besides itself.
struct circumstances {
    uint64_t key, count, leader;
    bool may_be_ordered; // by a wait on memory
    bool relaunched;
    bool only_others_know; // that the earlier operation is over
};

struct held_conflict {
    struct conflict conflict;
    struct circumstances circumstances;
};

// What follows from the two call sites of a race alone. A bug in a loop has the same ones each time.
struct site_pair {
    struct pair_id {
        uint32_t stacks[4]; // of the two calls and their launches
        uint32_t manner;
    } id;
    uint64_t key; // 0 if the slot is empty
    bool in_one_library;
};

struct conflicts {
    struct site_pair pairs[RECENT_PAIRS];
    ARRAY(struct held_conflict) held;
    uint64_t seen_knowledge;
    uint64_t texture_key; // of the first that was destroyed in use: it is one habit, and the rest repeat it
    struct repeats repeats;
    ARRAY(struct keyed_conflict) in_hand;
};

static const struct operation_access *guessed_side(const struct conflict *conflict) {
    return conflict->earlier.access.certainty == CERTAINTY_EXACT || !conflict->earlier.operation->kernel
               ? &conflict->later
               : &conflict->earlier;
}

static const char *guess_doubt(const struct conflict *conflict) {
    const struct operation_access *guessed = guessed_side(conflict);
    const struct kernel *kernel = guessed->operation->kernel;
    if (!kernel || guessed->access.certainty == CERTAINTY_EXACT)
        return "This is a guess: the work may not run, or the two patterns are too intricate to compare";
    if (guessed->operation->unmeasured)
        return "This is still a guess";
    const struct access *access = &guessed->access;
    if (access->described)
        return "This is a guess: a tensor map, texture or surface gives the bounds of the kernel's access, but not "
               "which of those bytes it touches";
    if (access->evidence == EVIDENCE_LIBRARY)
        return "This is a guess: the call's arguments give only the bounds of what it touches of this operand. "
               "--confirm settles it by measuring";
    bool is_whole_block = access->evidence == EVIDENCE_ARGUMENT && access->block && !access->open;
    if (kernel->summary || guessed->operation->emulated)
        return is_whole_block
                   ? "This is a guess: the kernel has a pointer into this block, and its code does not show "
                     "which of the bytes it touches. --confirm settles it by measuring"
                   : "This is a guess: the access depends on data or on a condition that the launch does not "
                     "show. --confirm settles it by measuring";
    if (kernel->code)
        return "This is a guess: the kernel was handed a pointer, and its machine code was not emulated for this "
               "launch. --confirm settles it by measuring";
    return is_whole_block
               ? "This is a guess: the kernel was handed a pointer into this block, and no PTX shows what it "
                 "touches. --confirm settles it by measuring"
               : "This is a guess: the kernel was handed a pointer, and no PTX shows what it touches. "
                 "--confirm settles it by measuring";
}

static bool destroys_texture(const struct conflict *conflict) {
    return conflict->kind == CONFLICT_AFTER_FREE &&
           (conflict->allocation->kind == MEMORY_TEXTURE || conflict->allocation->kind == MEMORY_SURFACE);
}

// What keeps a conflict that nothing orders from being an error.
static const char *doubt_of(const struct conflict *conflict, const struct circumstances *circumstances) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    if (conflict->certainty != CERTAINTY_EXACT)
        return guess_doubt(conflict);
    if (destroys_texture(conflict))
        return "No document says whether that is allowed. Driver 580 keeps the object until pending work ends";
    if (circumstances->may_be_ordered)
        return "A wait on memory, or for another process, lies between them and may order them unseen";
    if (conflict->behind_exchange)
        return "The processes also wait for each other through memory or NCCL, which may order the two unseen";
    if (operations_may_signal_unseen(earlier, later))
        return "Both kernels signal through memory, so they may order themselves";
    if (conflict->known == GRADE_POSSIBLE)
        return "Work that follows the first one sets a flag: if the host polls it before going on, all is well";
    if (conflict->behind_host_function)
        return "A host function runs before the GPU's work: if it waits for this access, all is well";
    if (later->kind == OPERATION_HOST && conflict->earlier.access.mode == ACCESS_ATOMIC)
        return "The kernel's access is atomic: if the CPU is polling it on purpose, all is well";
    return NULL;
}

static void announce(struct checks *checks, const struct conflict *conflict, const struct circumstances *circumstances,
                     const struct open_wait *cause) {
    struct verdict verdict = {conflict,
                              circumstances->key,
                              circumstances->leader,
                              circumstances->count,
                              .relaunched = circumstances->relaunched,
                              .cause = cause};
    if (circumstances->only_others_know) {
        verdict.severity = SEVERITY_WARNING;
        verdict.witness = process_witness(checks->process, &conflict->earlier.operation->timestamp);
        verdict.doubt = "Only another thread had seen the first one finish. If that thread tells this one so, through "
                        "a lock, a queue or a join, all is well; if not, the order was luck";
    } else if (conflict->known >= GRADE_PRACTICAL) {
        verdict.severity = SEVERITY_NOTE;
        verdict.doubt = "Today's drivers order them all the same, because a free or a copy of pageable or managed "
                        "memory blocks the host, but CUDA does not promise that";
    } else {
        verdict.doubt = doubt_of(conflict, circumstances);
        verdict.severity = verdict.doubt ? SEVERITY_WARNING : SEVERITY_ERROR;
        if (conflict->certainty != CERTAINTY_EXACT)
            verdict.unmeasured = guessed_side(conflict)->operation->unmeasured;
    }
    if (cause || !findings_recount(checks->findings, verdict.key, verdict.leader, verdict.severity, verdict.count))
        checks_announce(checks, &verdict);
    else
        checks_note_test(checks, verdict.key, conflict);
}

// --strict-threads: nothing that we can see passes what one thread has learnt on to another.
static bool only_others_know(const struct checks *checks, const struct conflict *conflict) {
    const struct operation_access *earlier = &conflict->earlier;
    return checks->options.strict_threads && conflict->kind == CONFLICT_RACE && conflict->known >= GRADE_PRACTICAL &&
           conflict->certainty == CERTAINTY_EXACT && earlier->access.released == GRADE_NONE &&
           !earlier->access.signals &&
           !process_thread_knows(checks->process, submitting_call(conflict->later.operation)->thread,
                                 &earlier->operation->timestamp);
}

// Polling a flag is a protocol, and a guess about what is safe in practice is not worth a word.
static bool is_harmless(const struct checks *checks, const struct conflict *conflict) {
    const struct access *gpu = &conflict->earlier.access;
    if (conflict->kind == CONFLICT_RACE && conflict->later.operation->kind == OPERATION_HOST && gpu->signals &&
        (gpu->mode != ACCESS_ATOMIC || gpu->polls || conflict->known == GRADE_POSSIBLE))
        return true;
    if (conflict->known >= GRADE_GUARANTEED)
        return !only_others_know(checks, conflict);
    return conflict->known == GRADE_PRACTICAL && conflict->certainty != CERTAINTY_EXACT;
}

// Refilling a graph's input is a relaunch hazard if another launch follows, and a plain race if none does.
static bool awaits_relaunch(const struct conflict *conflict) {
    const struct operation_access *earlier = &conflict->earlier, *later = &conflict->later;
    return conflict->kind == CONFLICT_RACE && earlier->operation->run->number == 1 && !later->operation->run->number &&
           later->operation->kind != OPERATION_HOST && earlier->access.mode == ACCESS_READ;
}

// Kernels that merely point into one allocation, which turns out to hold several buffers, are no finding.
static bool is_out_of_reach(const struct conflict *conflict) {
    if (conflict->kind != CONFLICT_RACE || conflict->certainty != CERTAINTY_REMOTE)
        return false;
    return !access_reaches_whole_owner(&conflict->earlier.access) &&
           !access_reaches_whole_owner(&conflict->later.access);
}

// Returns false if it must wait. With `now`, it is judged on what is known.
static bool settle(struct checks *checks, const struct conflict *conflict, struct circumstances *circumstances,
                   bool now) {
    const struct open_wait *wait;
    enum wait_bearing bearing = process_wait_bearing(checks->process, conflict, &wait);
    bool remote = conflict->certainty == CERTAINTY_REMOTE;
    if (bearing == BEARING_ORDERS || is_out_of_reach(conflict))
        return true;
    circumstances->may_be_ordered |=
        bearing == BEARING_MAY_ORDER || (now && bearing == BEARING_UNDECIDED && !open_wait_is_on_event(wait));
    bool blames_wait = bearing == BEARING_CAUSES && conflict->kind == CONFLICT_RACE && !remote;
    if (!now && !blames_wait &&
        (bearing == BEARING_UNDECIDED || conflict_awaits_message(conflict) ||
         (remote && !conflict->allocation->death) || (awaits_relaunch(conflict) && !circumstances->relaunched)))
        return false;
    struct conflict narrowed = *conflict;
    if (conflict_narrow_to_message(&narrowed))
        announce(checks, &narrowed, circumstances, blames_wait ? wait : NULL);
    return true;
}

static bool is_recurrence_of(const struct operation *old, const struct operation *again) {
    return operation_is_like(old, again) && old->stream.number == again->stream.number &&
           old->run->exec == again->run->exec && old->timestamp.own.lane == again->timestamp.own.lane &&
           old->timestamp.own.tick <= again->timestamp.own.tick;
}

// A recurrence's later operations stand for the earlier ones: what orders them orders those too.
static bool merge_recurrence(struct conflicts *state, const struct conflict *conflict,
                             const struct circumstances *circumstances) {
    ARRAY_EACH (held, state->held) {
        const struct conflict *old = &held->conflict;
        if (held->circumstances.key == circumstances->key && held->circumstances.leader == circumstances->leader &&
            held->circumstances.may_be_ordered == circumstances->may_be_ordered &&
            old->behind_exchange == conflict->behind_exchange &&
            held->circumstances.only_others_know == circumstances->only_others_know &&
            old->allocation == conflict->allocation && old->certainty == conflict->certainty &&
            old->kind == conflict->kind && old->known == conflict->known &&
            is_recurrence_of(old->earlier.operation, conflict->earlier.operation) &&
            is_recurrence_of(old->later.operation, conflict->later.operation)) {
            conflict_keep(conflict);
            conflict_release(old);
            held->conflict = *conflict;
            held->circumstances.count++;
            return true;
        }
    }
    return false;
}

// What a descriptor leads to cannot be measured.
static void question(struct checks *checks, const struct operation_access *side) {
    if (side->access.certainty != CERTAINTY_EXACT && !side->access.described)
        checks_question(checks, side->operation->kernel);
}

static void take(struct checks *checks, struct conflicts *state, const struct keyed_conflict *keyed) {
    const struct conflict *conflict = keyed->conflict;
    struct circumstances circumstances = {
        .key = keyed->key, .count = 1, .leader = keyed->leader, .only_others_know = only_others_know(checks, conflict)};
    if (checks->first_pass && !findings_have(checks->findings, keyed->key, SEVERITY_ERROR)) {
        question(checks, &conflict->earlier);
        question(checks, &conflict->later);
    }
    bool now =
        checks->options.impatient && conflict->certainty == CERTAINTY_EXACT && !conflict_awaits_message(conflict);
    if (settle(checks, conflict, &circumstances, now) || merge_recurrence(state, conflict, &circumstances))
        return;
    if (state->held.count < HELD_MAX) {
        conflict_keep(conflict);
        ARRAY_PUSH(state->held, (struct held_conflict){*conflict, circumstances});
        checks_attend(checks, &conflicts_check, true);
    } else if (conflict->certainty != CERTAINTY_REMOTE) {
        settle(checks, conflict, &circumstances, true);
    }
}

static const struct site_pair *site_pair_of(struct checks *checks, struct conflicts *state,
                                            const struct conflict *conflict) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    uint32_t in_graphs =
        (earlier->run->number != 0) | (later->run->number != 0) << 1 | operation_same_run(earlier, later) << 2;
    struct pair_id id = {{earlier->call.stack, later->call.stack, earlier->run->call.stack, later->run->call.stack},
                         earlier->kind << 16 | later->kind << 8 | in_graphs};
    struct site_pair *pair = &state->pairs[(id.stacks[0] * 31 + id.stacks[1]) % RECENT_PAIRS];
    bool known = pair->key && pair->id.manner == id.manner;
    for (size_t i = 0; i < COUNT_OF(id.stacks); i++)
        known &= pair->id.stacks[i] == id.stacks[i];
    if (!known)
        *pair = (struct site_pair){id, conflict_key(checks, conflict), libraries_make_both(checks, conflict)};
    return pair;
}

// Returns 0 if it is no finding.
static uint64_t key_of(struct checks *checks, struct conflicts *state, const struct conflict *conflict) {
    if (is_harmless(checks, conflict))
        return 0;
    if (conflict->kind != CONFLICT_RACE)
        return conflict_key(checks, conflict);
    const struct site_pair *pair = site_pair_of(checks, state, conflict);
    return pair->in_one_library && libraries_own(checks, conflict) ? 0 : pair->key;
}

// With no open wait to explain it, a sure conflict is a finding of some severity. If that finding is an error already,
// it is only counted, which is all that a bug in a loop needs.
static bool recounts_error(struct checks *checks, const struct keyed_conflict *keyed) {
    const struct conflict *conflict = keyed->conflict;
    bool counted = conflict->kind == CONFLICT_RACE && conflict->certainty == CERTAINTY_EXACT &&
                   !conflict->earlier.operation->open_waits && !conflict->later.operation->open_waits &&
                   !conflict_awaits_message(conflict) &&
                   findings_recount(checks->findings, keyed->key, keyed->leader, SEVERITY_ERROR, 1);
    if (counted)
        checks_note_test(checks, keyed->key, conflict);
    return counted;
}

// Leaders go first, so that a repeat that has its leader's key costs nothing.
static void on_conflicts(struct checks *checks, void *self, const struct conflict *conflicts, size_t count,
                         const struct clock *clock) {
    struct conflicts *state = self;
    state->in_hand.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_of(checks, state, &conflicts[i]);
        if (key)
            ARRAY_PUSH(state->in_hand, (struct keyed_conflict){&conflicts[i], .key = key});
    }
    repeats_find_leaders(&state->repeats, checks->process, state->in_hand.items, state->in_hand.count, clock);
    size_t repeats = 0;
    ARRAY_EACH (keyed, state->in_hand) {
        if (destroys_texture(keyed->conflict)) {
            state->texture_key = state->texture_key ? state->texture_key : keyed->key;
            keyed->leader = keyed->key == state->texture_key ? 0 : state->texture_key;
        }
        if (keyed->leader)
            state->in_hand.items[repeats++] = *keyed;
        else if (!recounts_error(checks, keyed))
            take(checks, state, keyed);
    }
    for (size_t i = 0; i < repeats; i++)
        if (!recounts_error(checks, &state->in_hand.items[i]))
            take(checks, state, &state->in_hand.items[i]);
}

enum { NO_PROCESS = -1 };

// Those that involve the process that is `ending` are judged on what is known.
static void settle_held(struct checks *checks, struct conflicts *state, int ending) {
    size_t kept = 0;
    ARRAY_EACH (held, state->held) {
        bool now = ending == (int)process_number(checks->process) ||
                   ending == (int)call_process(&held->conflict.earlier.operation->call) ||
                   ending == (int)call_process(&held->conflict.later.operation->call);
        if (settle(checks, &held->conflict, &held->circumstances, now))
            conflict_release(&held->conflict);
        else if (held != &state->held.items[kept++])
            state->held.items[kept - 1] = *held;
    }
    state->held.count = kept;
    checks_attend(checks, &conflicts_check, kept);
}

static void on_wait_changed(struct checks *checks, void *state, const struct open_wait *wait) {
    (void)wait;
    settle_held(checks, state, NO_PROCESS);
}

static void on_peer_changed(struct checks *checks, void *state, unsigned number, bool ends) {
    settle_held(checks, state, ends ? (int)number : NO_PROCESS);
}

static void on_record(struct checks *checks, void *self, const struct record *record, const struct order_step *step) {
    struct conflicts *state = self;
    uint64_t knowledge = process_knowledge_version(checks->process);
    if (record->type != RECORD_GRAPH_LAUNCH && record->type != RECORD_FREE && state->seen_knowledge == knowledge)
        return;
    state->seen_knowledge = knowledge;
    ARRAY_EACH (held, state->held) {
        const struct graph_run *run = held->conflict.earlier.operation->run;
        held->circumstances.relaunched |=
            step->exec && step->exec->serial == run->exec && step->exec->launches > run->number;
    }
    settle_held(checks, state, NO_PROCESS);
}

static void finish(struct checks *checks, void *self, bool timed_out) {
    struct conflicts *state = self;
    (void)timed_out;
    settle_held(checks, state, (int)process_number(checks->process));
    ARRAY_FREE(state->held);
    ARRAY_FREE(state->in_hand);
    repeats_free(&state->repeats);
}

const struct check conflicts_check = {sizeof(struct conflicts),        .record = on_record,
                                      .conflicts = on_conflicts,       .wait_changed = on_wait_changed,
                                      .peer_changed = on_peer_changed, .finish = finish};
