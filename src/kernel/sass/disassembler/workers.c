#include "kernel/sass/disassembler/workers.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "base/threads.h"
#include "kernel/sass/disassembler/listing.h"

enum { NICENESS = 10, NANOSECONDS = 1000000000 };

struct workers {
    struct disassembler_limits limits;
    struct nvdisasm nvdisasm;
    struct listing_cache *cache;
    ARRAY(pthread_t) threads;

    pthread_mutex_t lock; // over the rest
    pthread_cond_t has_work, has_outcome;
    struct jobs jobs;
    unsigned busy;
};

// What a worker has learnt of a job while it did not hold the lock.
struct attempt {
    struct job *job;
    struct outcome outcome;
    bool is_on_disk, is_final;
};

struct workers *workers_create(struct disassembler_limits limits) {
    struct workers *workers = NEW(struct workers);
    workers->limits = limits;
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    pthread_cond_init(&workers->has_outcome, &steady);
    pthread_condattr_destroy(&steady);
    return workers;
}

static struct nvdisasm_result run_on_unlisted(struct workers *workers, const struct attempt *attempts, size_t count,
                                              size_t *unlisted) {
    ARRAY(const struct kernel_text *) texts = {0};
    double seconds = workers->limits.run_seconds;
    for (size_t i = 0; i < count; i++) {
        if (attempts[i].outcome.listing)
            continue;
        ARRAY_PUSH(texts, attempts[i].job->text);
        seconds += workers->limits.run_seconds_per_instruction * (double)attempts[i].job->text->instructions;
    }
    struct nvdisasm_result result = {0};
    if ((*unlisted = texts.count))
        result = nvdisasm_run(&workers->nvdisasm, texts.items, texts.count, seconds);
    ARRAY_FREE(texts);
    return result;
}

// An earlier run, or one beside ours, may have listed some already.
static void attempt_batch(struct workers *workers, struct attempt *attempts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        attempts[i].outcome.listing = listing_cache_load(workers->cache, attempts[i].job->text);
        attempts[i].is_final = attempts[i].is_on_disk = attempts[i].outcome.listing;
    }
    size_t unlisted;
    struct nvdisasm_result result = run_on_unlisted(workers, attempts, count, &unlisted);
    const char *output = result.output;
    uint64_t address = 0;
    for (struct attempt *attempt = attempts; attempt < attempts + count; attempt++) {
        if (attempt->is_final)
            continue;
        const struct kernel_text *text = attempt->job->text;
        char *listing = output ? listing_cut(&output, address, text->instructions) : NULL;
        const char *why_not = output ? "nvdisasm did not list every instruction" : result.why_not;
        address += text->instructions * INSTRUCTION_SIZE;
        attempt->outcome = (struct outcome){listing, listing ? NULL : why_not};
        attempt->is_on_disk = listing && listing_cache_store(workers->cache, text, listing);
        attempt->is_final = listing || unlisted == 1 || result.refused_target || result.never_started;
    }
    free(result.output);
}

// A listing on disk needs no room in memory. A failure is kept, so that it is not tried again.
static void conclude(struct jobs *jobs, const struct attempt *attempt, size_t batch_size) {
    struct job *job = attempt->job;
    if (!attempt->is_final) {
        jobs_retry(jobs, job, batch_size);
        return;
    }
    jobs_finish(jobs, job, attempt->outcome);
    job->is_on_disk = attempt->is_on_disk;
    if (job->is_on_disk && job != jobs->wanted)
        jobs_remove(jobs, job);
}

// It is called with the lock held, and returns so.
static void work_on(struct workers *workers, job_list batch) {
    struct attempt *attempts = alloc_zeroed(batch.count * sizeof *attempts);
    for (size_t i = 0; i < batch.count; i++)
        attempts[i].job = batch.items[i];
    workers->busy++;
    pthread_mutex_unlock(&workers->lock);
    attempt_batch(workers, attempts, batch.count);
    listing_cache_trim(workers->cache);
    pthread_mutex_lock(&workers->lock);
    workers->busy--;
    for (size_t i = 0; i < batch.count; i++)
        conclude(&workers->jobs, &attempts[i], batch.count);
    pthread_cond_signal(&workers->has_outcome);
    pthread_cond_broadcast(&workers->has_work);
    free(attempts);
}

static void *work(void *self) {
    struct workers *workers = self;
    // On Linux this concerns the calling thread alone, and its children inherit it.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    pthread_mutex_lock(&workers->lock);
    while (!workers->nvdisasm.cancelled) {
        job_list batch = jobs_take_batch(&workers->jobs, workers->limits.processes - workers->busy,
                                         workers->jobs.listing_bytes < workers->limits.listing_bytes);
        if (batch.count)
            work_on(workers, batch);
        else
            pthread_cond_wait(&workers->has_work, &workers->lock);
        ARRAY_FREE(batch);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

bool workers_start(struct workers *workers, const char *nvdisasm, struct listing_cache *cache) {
    if (workers->cache)
        return workers->threads.count;
    workers->cache = cache;
    nvdisasm_prepare(&workers->nvdisasm, nvdisasm);
    pthread_t thread;
    while (workers->threads.count < workers->limits.processes && thread_start_masked(&thread, work, workers) == 0)
        ARRAY_PUSH(workers->threads, thread);
    return workers->threads.count;
}

void workers_free(struct workers *workers) {
    pthread_mutex_lock(&workers->lock);
    workers->nvdisasm.cancelled = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    ARRAY_EACH (thread, workers->threads)
        pthread_join(*thread, NULL);
    ARRAY_FREE(workers->threads);
    jobs_free(&workers->jobs);
    nvdisasm_free(&workers->nvdisasm);
    pthread_cond_destroy(&workers->has_work);
    pthread_cond_destroy(&workers->has_outcome);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

void workers_expect(struct workers *workers, const struct kernel_text *text) {
    pthread_mutex_lock(&workers->lock);
    if (workers->jobs.code_bytes + kernel_text_size(text) <= workers->limits.code_bytes &&
        !jobs_find(&workers->jobs, text)) {
        jobs_add(&workers->jobs, text);
        pthread_cond_signal(&workers->has_work);
    }
    pthread_mutex_unlock(&workers->lock);
}

void workers_forget(struct workers *workers, const struct kernel_text *text) {
    pthread_mutex_lock(&workers->lock);
    struct job *job = jobs_find(&workers->jobs, text);
    if (job && job->state != JOB_RUNNING)
        jobs_remove(&workers->jobs, job);
    pthread_mutex_unlock(&workers->lock);
}

struct job *workers_want(struct workers *workers, const struct kernel_text *text) {
    struct jobs *jobs = &workers->jobs;
    pthread_mutex_lock(&workers->lock);
    // One that was given up on must not hold room beyond the limit.
    if (jobs->wanted && jobs->wanted->state == JOB_WAITING)
        jobs_remove(jobs, jobs->wanted);
    struct job *job = jobs_find(jobs, text);
    jobs->wanted = job = job ? job : jobs_add(jobs, text);
    jobs->focus = job->arrival;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    return job;
}

static struct timespec time_after(double seconds) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    long nanoseconds = time.tv_nsec + (long)(seconds * NANOSECONDS);
    return (struct timespec){time.tv_sec + nanoseconds / NANOSECONDS, nanoseconds % NANOSECONDS};
}

// Another process may launch the same kernel, so a listing that is not on disk stays while there is room to spare.
static struct outcome hand_over(struct workers *workers, struct job *job) {
    struct jobs *jobs = &workers->jobs;
    struct outcome outcome = job->outcome;
    jobs->wanted = NULL;
    if (outcome.listing)
        outcome.listing = alloc_string(outcome.listing);
    if (job->is_on_disk || jobs->listing_bytes > workers->limits.listing_bytes / 2 ||
        jobs->code_bytes > workers->limits.code_bytes / 2) {
        jobs_remove(jobs, job);
        pthread_cond_signal(&workers->has_work);
    }
    return outcome;
}

struct outcome workers_collect(struct workers *workers, struct job *job, double seconds) {
    struct timespec deadline = time_after(seconds);
    pthread_mutex_lock(&workers->lock);
    while (job->state != JOB_DONE && pthread_cond_timedwait(&workers->has_outcome, &workers->lock, &deadline) == 0)
        continue;
    struct outcome outcome = job->state == JOB_DONE ? hand_over(workers, job) : (struct outcome){0};
    pthread_mutex_unlock(&workers->lock);
    return outcome;
}
