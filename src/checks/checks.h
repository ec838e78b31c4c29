// The checks of one process: the model's observer. Each file beside this one judges and words one family of findings.
#pragma once

#include "checks/confirmation.h"
#include "model/observer.h"

struct check_options {
    bool default_stream; // report every use of the legacy stream
    bool strict_threads;
    bool impatient; // report a race at once, before its cause may be known, so that the program can be stopped there
};

enum { REMEMBERED_WAITS = 1024, RECENT_PER_LANE = 3 };

// A wait for an event, and the record that goes with it, for explanations.
struct event_pair {
    uint32_t waiter, recorder; // stream numbers
    struct call wait, record;
    uint64_t record_tick;
};

struct checks {
    struct observer observer;
    struct process process;
    struct findings *findings;
    const struct process_identity *identity;
    struct check_options options;

    ARRAY(struct held_conflict) held;
    uint64_t seen_lessons;
    struct event_pair *waits; // the latest of one stream for another: REMEMBERED_WAITS of them, by hash
    struct stream_name *stream_names;
    struct strict_model *strict;
    struct pass *first_pass; // during --confirm's first run
    ARRAY(struct codelet_scope) codelets;
    ARRAY(struct open_capture) captures;
    ARRAY(struct wait_record) blocked; // the calls that threads are in
    ARRAY(struct recent_work { struct operation *operations[RECENT_PER_LANE]; }) recent; // by lane, latest first
};

struct checks *checks_create(uint32_t process_id, const struct process_identity *identity, struct findings *findings,
                             struct coverage *coverage, struct check_options options, struct frame_source frames);
void checks_take(struct checks *checks, const struct record *record);
// Reports what was still held, and frees the checks with their model.
void checks_finish(struct checks *checks, bool timed_out);

// NULL if the finding has been worded already.
struct finding *checks_report(struct checks *checks, uint64_t key, enum finding_kind kind, enum severity severity,
                              uint64_t count);

// Marks the kernel, which may be NULL, as worth measuring.
void checks_question(struct checks *checks, const struct kernel *kernel);

// conflicts.c
void conflicts_take(struct checks *checks, const struct conflict *conflict);
void conflicts_reconsider(struct checks *checks);
void conflicts_record(struct checks *checks, const struct record *record);
void conflicts_finish(struct checks *checks);

// What makes a conflict less than an error, if anything.
struct verdict {
    enum severity severity;
    const char *doubt;
    const char *unmeasured; // why measuring did not settle it
    uint64_t count;
    bool relaunched; // the graph of its earlier operation was launched again afterwards
};

// races.c
void races_note_wait(struct checks *checks, const struct call *call, const struct order_step *step);
void races_report(struct checks *checks, const struct conflict *conflict, struct verdict verdict);
// lifetimes.c
void lifetimes_report(struct checks *checks, const struct conflict *conflict, struct verdict verdict);
// events.c
void events_report_race(struct checks *checks, const struct conflict *conflict, struct gap *gap,
                        struct verdict verdict);
void events_gap_closing(struct checks *checks, const struct gap *gap);
// copies.c
void copies_check_pageable(struct checks *checks, const struct transfer_record *transfer,
                           const struct order_step *step);
// default_stream.c
void default_stream_check(struct checks *checks, const struct record *record, const struct order_step *step);
// graphs.c
void graphs_report_hazard(struct checks *checks, const struct graph_hazard *hazard);
// captures.c
void captures_record(struct checks *checks, const struct record *record);
void captures_note(struct checks *checks, uint64_t capture, struct operation *operation, const access_list *accesses);
void captures_finish(struct checks *checks);
// codelets.c
void codelets_record(struct checks *checks, const struct record *record);
void codelets_note(struct checks *checks, struct operation *operation);
void codelets_discard(struct checks *checks);
// libraries.c
bool libraries_own(struct checks *checks, const struct conflict *conflict);
// threads.c
struct strict_model *threads_create(struct checks *checks);
void threads_take(struct strict_model *model, const struct record *record);
void threads_finish(struct strict_model *model);
// stream_names.c
void stream_names_take(struct checks *checks, const struct handle_record *record);
const char *stream_names_find(const struct checks *checks, uint32_t number); // or NULL
void stream_names_discard(struct checks *checks);
// hangs.c
void hangs_record(struct checks *checks, const struct record *record);
void hangs_note(struct checks *checks, struct operation *operation);
void hangs_report(struct checks *checks);
void hangs_discard(struct checks *checks);
