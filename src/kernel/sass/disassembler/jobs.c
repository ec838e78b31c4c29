#include "kernel/sass/disassembler/jobs.h"

// In instructions. nvdisasm takes about as long to start as to list the first number, and 3 s for the second.
enum { SMALL_BATCH = 16 << 10, LARGE_BATCH = 96 << 10 };
enum { PARTS_OF_FAILED_BATCH = 4 };

struct job *jobs_find(const struct jobs *jobs, const struct kernel_text *text) {
    struct job *job;
    HASH_FIND(hh, jobs->table, text, kernel_text_size(text), job);
    return job;
}

struct job *jobs_add(struct jobs *jobs, const struct kernel_text *text) {
    struct job *job = NEW(struct job);
    *job = (struct job){alloc_copy(text, kernel_text_size(text)), .arrival = jobs->arrivals++};
    HASH_ADD_KEYPTR(hh, jobs->table, job->text, kernel_text_size(text), job);
    jobs->code_bytes += sizeof *job + kernel_text_size(text);
    return job;
}

void jobs_remove(struct jobs *jobs, struct job *job) {
    HASH_DEL(jobs->table, job);
    if (jobs->wanted == job)
        jobs->wanted = NULL;
    jobs->code_bytes -= sizeof *job + kernel_text_size(job->text);
    jobs->listing_bytes -= job->outcome.listing ? strlen(job->outcome.listing) : 0;
    free(job->outcome.listing);
    free(job->text);
    free(job);
}

void jobs_finish(struct jobs *jobs, struct job *job, struct outcome outcome) {
    job->state = JOB_DONE;
    job->outcome = outcome;
    jobs->listing_bytes += outcome.listing ? strlen(outcome.listing) : 0;
}

void jobs_free(struct jobs *jobs) {
    HASH_EACH (job, jobs->table)
        jobs_remove(jobs, job);
}

// Kernels tend to be asked for in their order of arrival, so of two that are equally near, the later goes first.
static size_t remoteness(const struct job *job, size_t focus) {
    return job->arrival >= focus ? 2 * (job->arrival - focus) : 2 * (focus - job->arrival) + 1;
}

static int nearest_first(const void *one, const void *other, void *focus) {
    size_t a = remoteness(*(struct job *const *)one, *(size_t *)focus);
    size_t b = remoteness(*(struct job *const *)other, *(size_t *)focus);
    return (a > b) - (a < b);
}

static size_t batch_instructions(size_t waiting, unsigned idle) {
    size_t share = waiting / idle;
    return share < SMALL_BATCH ? SMALL_BATCH : share > LARGE_BATCH ? LARGE_BATCH : share;
}

// Keeps the first, and those that can go with it.
static void cut_to_batch(job_list *list, size_t instructions_max) {
    const struct job *first = list->items[0];
    size_t count = 0, instructions = 0;
    for (size_t i = 0; i < list->count && instructions < instructions_max; i++) {
        struct job *job = list->items[i];
        if (!code_targets_equal(job->text->target, first->text->target) || job->batch_max != first->batch_max)
            continue;
        job->state = JOB_RUNNING;
        instructions += job->text->instructions;
        list->items[count++] = job;
        if (count == first->batch_max)
            break;
    }
    list->count = count;
}

// The batch that is waited for is small. A trickle of expected kernels is left until it is worth a start.
job_list jobs_take_batch(struct jobs *jobs, unsigned idle, bool may_guess) {
    job_list list = {0};
    size_t instructions = 0;
    bool has_wanted = false, has_retry = false;
    HASH_EACH (job, jobs->table) {
        if (job->state != JOB_WAITING || (!may_guess && job != jobs->wanted))
            continue;
        ARRAY_PUSH(list, job);
        instructions += job->text->instructions;
        has_wanted |= job == jobs->wanted;
        has_retry |= job->batch_max > 0;
    }
    if (!has_wanted && !has_retry && instructions < SMALL_BATCH) {
        ARRAY_FREE(list);
        return list;
    }
    qsort_r(list.items, list.count, sizeof *list.items, nearest_first, &jobs->focus);
    cut_to_batch(&list, has_wanted ? SMALL_BATCH : batch_instructions(instructions, idle));
    return list;
}

// The wanted one goes alone, so that another kernel can make it wait only once.
void jobs_retry(struct jobs *jobs, struct job *job, size_t failed_batch_size) {
    job->state = JOB_WAITING;
    job->batch_max = job == jobs->wanted ? 1 : (failed_batch_size + PARTS_OF_FAILED_BATCH - 1) / PARTS_OF_FAILED_BATCH;
}
