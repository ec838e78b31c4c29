// Findings, merged by identity across all processes.
#pragma once

#include "checks/dossier.h"
#include "checks/test_history.h"

#define FINDING_KINDS(X)                                \
    X(STREAM_RACE, "stream-race")                       \
    X(HOST_RACE, "host-race")                           \
    X(CODELET_UNSYNCHRONIZED, "codelet-unsynchronized") \
    X(CODELET_NEEDLESS_SYNC, "codelet-needless-sync")   \
    X(UNRECORDED_EVENT, "unrecorded-event")             \
    X(PAGEABLE_ASYNC_COPY, "pageable-async-copy")       \
    X(GRAPH_RELAUNCH, "graph-relaunch")                 \
    X(GRAPH_STALE_MEMORY, "graph-stale-memory")         \
    X(CAPTURE_ESCAPE, "capture-escape")                 \
    X(USE_AFTER_FREE, "use-after-free")                 \
    X(USE_BEFORE_ALLOC, "use-before-alloc")             \
    X(HANG, "hang")                                     \
    X(DEFAULT_STREAM_USE, "default-stream-use")

enum finding_kind {
#define DECLARE_KIND(symbol, name) FINDING_##symbol,
    FINDING_KINDS(DECLARE_KIND)
#undef DECLARE_KIND
        FINDING_KIND_LIMIT
};

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_LIMIT };

extern const char *const finding_kind_names[FINDING_KIND_LIMIT];
extern const char *const severity_names[SEVERITY_LIMIT];

// These ignore letter case, and give the LIMIT for an unknown name.
enum finding_kind finding_kind_named(const char *name);
enum severity severity_named(const char *name);

enum { REPORT_VERSION = 1 }; // of the JSON

enum standing { STANDING_UNJUDGED, STANDING_NEW, STANDING_IN_BASELINE, STANDING_SUPPRESSED };

typedef ARRAY(char *) string_list;
void string_list_free(string_list *list);

struct process_identity {
    char *host;
    char *directory; // the run's, relative to the top of its repository
    string_list arguments;
    int pid, rank, ranks;
    uint64_t job;
    struct test_history tests;
    struct process_identity *next;
};

// One call that a finding shows. It owns its strings, except the two that are fixed words.
struct citation {
    char *role; // "read by kernel scale, argument 2, on stream 2"
    char *call, *kernel, *stream;
    char *place;                         // "pipeline.cu:51", for a side of a race that lacks a wait; else NULL
    char *operand;                       // "matrix B of cublasGemmEx"
    const char *access, *evidence;       // NULL for a call that only explains
    struct call source;                  // tells which call in the trace it is
    const struct process_identity *peer; // that made it, unless that is the finding's process
    struct stack *stack;
    char *kernel_file; // of the access inside the kernel
    uint32_t kernel_line;
};

// The wait that a race lacks. Between the two times, the thread would have to make `waiter` wait for `source`.
struct missing_wait {
    uint32_t source, waiter; // streams' numbers. The first is 0 if no plain wait is the fix; the second, for the host
    uint32_t thread;
    uint64_t after, before;
};

struct finding {
    uint64_t key;
    uint64_t leader; // of a repeat: the key of a finding whose fix would cure this one too
    enum finding_kind kind;
    enum severity severity;
    uint64_t count;
    uint64_t blocked; // nanoseconds that the host spent in the calls, where that is the point
    char *message, *memory, *why, *fix;
    ARRAY(struct citation) citations;
    size_t primary; // the citation beside which the fix goes
    string_list diagram;
    bool guessed; // it rests on a kernel's access that measuring could settle
    bool needs_no_fix;
    struct missing_wait missing_wait;
    const struct dossier *dossier;
    const struct process_identity *process;
    enum standing standing;
    uint64_t shown_count; // when the text report last printed it; 0 if it has not
    size_t shown_tests;
    uint64_t shown_under;                  // the key of the finding under which it printed it, or 0
    ARRAY(const struct finding *) repeats; // that the gate has merged into it
    UT_hash_handle hh;
};

struct findings {
    struct finding *table;   // in the order found
    struct finding *repeats; // by key and leader; one is promoted to the table if its leader cannot stand for it
    struct dossier *dossiers;
    size_t unjudged, unshown;
};

struct sighting {
    uint64_t key, leader;
    enum finding_kind kind;
    enum severity severity;
    uint64_t count;
};

// Returns the finding if it is new or graver than before: it is then empty, and the caller must word it.
struct finding *findings_count(struct findings *findings, struct sighting sighting);
// Counts it only if that takes no wording. Returns whether it did.
bool findings_recount(struct findings *findings, uint64_t key, uint64_t leader, enum severity severity, uint64_t count);
// The repeat of that key and leader, or NULL.
struct finding *findings_repeat(const struct findings *findings, uint64_t key, uint64_t leader);
// Whether the table has a finding of that key, at least as grave.
bool findings_have(const struct findings *findings, uint64_t key, enum severity severity);
// These two take repeats as well. The second merges it with its twin in `to`, if there is one.
void findings_remove(struct findings *findings, struct finding *finding);
void findings_move(struct findings *to, struct findings *from, struct finding *finding);
void findings_promote(struct findings *findings, struct finding *repeat);
// Of the repeats that this process saw first, or of all if it is NULL: those whose leader came to nothing.
void findings_promote_leaderless(struct findings *findings, const struct process_identity *process);
void findings_free(struct findings *findings);

// The same whichever site comes first.
static inline uint64_t finding_key(const char *family, uint64_t site, uint64_t other_site) {
    uint64_t low = site < other_site ? site : other_site, high = site < other_site ? other_site : site;
    return hash_word(hash_word(hash_word(hash_string(0, family), low), high), 0);
}

static inline const struct process_identity *citation_process(const struct finding *finding,
                                                              const struct citation *citation) {
    return citation->peer ? citation->peer : finding->process;
}

static inline uint32_t key_id(uint64_t key) {
    return (uint32_t)(key >> 32);
}

static inline uint32_t finding_id(const struct finding *finding) {
    return key_id(finding->key);
}

// The index of the frame where the fix belongs. That depends on the finding's other calls too.
size_t finding_start_in(const struct finding *finding, const struct stack *stack);

static inline const struct frame *citation_top(const struct finding *finding, const struct citation *citation) {
    return stack_frame(citation->stack, finding_start_in(finding, citation->stack));
}

static inline struct test_period citation_test(const struct finding *finding, const struct citation *citation) {
    return test_history_at(&citation_process(finding, citation)->tests, citation->source.began, citation->stack);
}

typedef ARRAY(const char *) name_list;
// The tests in which it was seen, that of its citations first. The caller frees the list alone.
name_list finding_tests(const struct finding *finding);
// The message with any running totals; the caller frees it.
char *finding_message(const struct finding *finding);
