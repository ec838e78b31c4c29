// The kernels that wait for a listing, and the choice of those that one nvdisasm is given. It has no lock of its own.
#pragma once

#include "base/table.h"
#include "kernel/sass/disassembler/kernel_text.h"

struct outcome {
    char *listing;
    const char *why_not; // a static phrase
};

struct job {
    struct kernel_text *text;
    enum { JOB_WAITING, JOB_RUNNING, JOB_DONE } state;
    struct outcome outcome;
    bool is_on_disk;
    size_t arrival;
    size_t batch_max; // 0 until it has been in a batch that failed
    UT_hash_handle hh;
};
typedef ARRAY(struct job *) job_list;

// A zeroed one is empty.
struct jobs {
    struct job *table;
    struct job *wanted;     // or NULL
    size_t arrivals, focus; // the focus is the arrival of the job that was last wanted
    size_t code_bytes, listing_bytes;
};

struct job *jobs_find(const struct jobs *jobs, const struct kernel_text *text);
// Copies the text, which has no job yet.
struct job *jobs_add(struct jobs *jobs, const struct kernel_text *text);
void jobs_remove(struct jobs *jobs, struct job *job);
// Takes over the listing.
void jobs_finish(struct jobs *jobs, struct job *job, struct outcome outcome);
void jobs_free(struct jobs *jobs);

// The jobs that one of `idle` workers is to run now, if any. Without `may_guess`, only the wanted one.
job_list jobs_take_batch(struct jobs *jobs, unsigned idle, bool may_guess);
// Lets a job of a failed batch wait for a smaller one.
void jobs_retry(struct jobs *jobs, struct job *job, size_t failed_batch_size);
