// The one analysis: it takes the records of a live run, or of any number of saved traces, and gives all the processes
// of a host to one model.
#pragma once

#include "checks/table.h"
#include "kernel/sass/disassembler.h"

// One stream of records: a live run, or a trace. A zeroed one, with its analysis set, is ready.
struct analysed_run {
    struct analysis *analysis;
    size_t number; // the program's arguments and exit status are those of the lowest that has them
    char *directory;
    bool confirming, ended;
    struct confirmation confirmation;
    struct analysed_process *processes, *current;
    uint32_t current_id;
};

struct analysis {
    struct check_options options;
    struct frame_source frames;
    struct spectator spectator;        // zeroed if there is none
    struct disassembler *disassembler; // NULL if machine code is not to be read

    struct findings findings;
    struct coverage coverage;
    string_list arguments;
    int exit_status; // of those that are not 0
    bool timed_out;
    bool guarded_pages;   // in some process
    bool recorded;        // some trace is one of a suite's, made by --record
    string_list problems; // why the result is incomplete
    string_list remarks;  // on how it was reached

    size_t arguments_from, status_from; // the numbers of their runs
    bool nvdisasm_was_missed;
    struct process_identity *identities;
    struct host_model *hosts;
    struct analysed_run run; // that analysis_take feeds
};

// These are record_takers, and take valid records only. The first is for an analysis of one run, and a zeroed analysis
// is ready for it. The second takes an analysed_run; runs that overlap are fed in time order.
void analysis_take(void *self, const struct record *record);
void analysed_run_take(void *self, const struct record *record);
// Ends the processes that a run left open.
void analysed_run_end(struct analysed_run *run);
// Adds a problem for each MPI job that lacks a rank.
void analysis_check_ranks(struct analysis *analysis);
void analysis_problem(struct analysis *analysis, const char *format, ...) __attribute__((format(printf, 2, 3)));
void analysis_free(struct analysis *analysis);
// Whether every structure of every model keeps its invariant. It is slow, and meant for tests.
bool analysis_is_consistent(const struct analysis *analysis);
size_t analysis_model_count(const struct analysis *analysis); // that have a process now

static inline bool analysis_saw_work(const struct analysis *analysis) {
    const struct coverage *coverage = &analysis->coverage;
    return coverage->kernels || coverage->copies || coverage->fills || coverage->graph_launches;
}
