// The one analysis: it takes the records of a live run, or of any number of saved traces.
#pragma once

#include "checks/checks.h"

struct analysis {
    struct check_options options;
    struct frame_source frames;

    struct findings findings;
    struct coverage coverage;
    string_list arguments; // of the first run
    int exit_status;       // the first that is not 0
    bool timed_out;
    bool recorded;        // some trace is one of a suite's, made by --record
    string_list problems; // why the result is incomplete

    string_list remarks; // on how it was reached

    char *directory; // of the run in hand
    bool confirming, run_ended;
    struct confirmation confirmation;
    struct process_identity *identities;
    struct analysed_process *processes, *current;
    uint32_t current_id;
};

// A zeroed analysis is ready. This is a record_taker, and takes valid records only.
void analysis_take(void *self, const struct record *record);
// Ends the processes that a run or trace left open.
void analysis_end_run(struct analysis *analysis);
// Adds a problem for each MPI job that lacks a rank.
void analysis_check_ranks(struct analysis *analysis);
void analysis_problem(struct analysis *analysis, const char *format, ...) __attribute__((format(printf, 2, 3)));
void analysis_free(struct analysis *analysis);

static inline bool analysis_saw_work(const struct analysis *analysis) {
    const struct coverage *coverage = &analysis->coverage;
    return coverage->kernels || coverage->copies || coverage->fills || coverage->graph_launches;
}
