// A check is one file, with one `struct check` that a row of table.c names. It hears what the model meets in one
// process, keeps what it needs in state of its own, and words its own findings.
#pragma once

#include "checks/confirmation.h"
#include "model/model.h"

struct check_options {
    bool default_stream; // report every use of the legacy stream
    bool strict_threads;
    bool impatient; // report a race at once, before its cause may be known, so that the program can be stopped there
};

// What all the checks of one process share.
struct checks {
    struct process *process;
    const struct process_identity *identity;
    struct check_options options;
    struct findings *findings;
    struct dossier **dossiers;
    struct coverage *coverage;
    struct pass *first_pass; // during --confirm's first run
};

// A conflict that is a finding, and what makes it less than an error, if anything.
struct verdict {
    const struct conflict *conflict;
    uint64_t key;    // of its finding, unless `cause` gives it another
    uint64_t leader; // the key of a finding whose fix would cure this one too, or 0
    uint64_t count;
    enum severity severity;
    const char *doubt;
    enum shortfall unmeasured;     // why measuring did not settle it
    bool relaunched;               // the graph of its earlier operation was launched again afterwards
    const struct open_wait *cause; // a wait that came before its event's record, if that is to blame
    const struct witness *witness; // if only another thread knew the earlier operation to be over
};

// Any hook may be NULL. All but `verdict` and `finish` are the model's observer's.
struct check {
    size_t state_size; // it starts zeroed
    bool (*is_wanted)(const struct check_options *options);
    // `record` hears these types, which end with 0, and while the check attends, every record that has a call.
    const enum record_type *record_types;
    bool hears_all_operations; // `operation` otherwise hears them only while the check attends
    void (*record)(struct checks *checks, void *state, const struct record *record, const struct order_step *step);
    void (*operation)(struct checks *checks, void *state, struct operation *operation, const access_list *accesses);
    void (*captured)(struct checks *checks, void *state, uint64_t capture, struct operation *operation,
                     const access_list *accesses);
    void (*conflicts)(struct checks *checks, void *state, const struct conflict *conflicts, size_t count,
                      const struct clock *clock);
    void (*wait_changed)(struct checks *checks, void *state, const struct open_wait *wait);
    void (*peer_changed)(struct checks *checks, void *state, unsigned number, bool ends);
    void (*graph_hazard)(struct checks *checks, void *state, const struct graph_hazard *hazard);
    void (*verdict)(struct checks *checks, void *state, const struct verdict *verdict);
    // The process has ended. Reports what is left, and frees what the state holds.
    void (*finish)(struct checks *checks, void *state, bool timed_out);
};

#define RECORD_TYPES(...) ((const enum record_type[]){__VA_ARGS__, 0})

// These count a finding, and return it for wording; or NULL if it has been worded already.
struct finding *checks_report(struct checks *checks, uint64_t key, enum finding_kind kind, enum severity severity);
struct finding *checks_report_verdict(struct checks *checks, uint64_t key, enum finding_kind kind,
                                      const struct verdict *verdict);
// For a sighting that is counted in another way than by those two.
void checks_note_test(struct checks *checks, uint64_t key, const struct conflict *conflict);
// Most checks have nothing to do between a few kinds of record. None attends at first.
void checks_attend(struct checks *checks, const struct check *check, bool attends);
// Tells every check.
void checks_announce(struct checks *checks, const struct verdict *verdict);
// Marks the kernel, which may be NULL, as worth measuring.
void checks_question(struct checks *checks, const struct kernel *kernel);
