#include "host/mpi/requests.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/table.h"
#include "runtime/shim.h"

// Libraries give one shared handle to all requests that complete at once, so a handle may have many accesses.
struct request {
    mpi_word handle;
    ARRAY(struct tokens) running;
    struct touches persistent;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct request *requests;
static _Atomic size_t request_count;
static _Atomic uint64_t next_token = 1;

static void record_touches(const char *name, const struct touches *touches, uint64_t token) {
    if (!touches->count)
        return;
    struct host_access_record record = {.head.type = RECORD_HOST_ACCESS, .call = streamsan_call(name)};
    ARRAY_EACH (touch, *touches) {
        record.token = token ? token++ : 0;
        record.region = touch->region;
        record.mode = touch->mode;
        streamsan_emit(&record.head, sizeof record, NULL, 0);
    }
}

struct tokens accesses_begin(const char *name, const struct touches *touches) {
    struct tokens tokens = {atomic_fetch_add(&next_token, touches->count), touches->count};
    record_touches(name, touches, tokens.first);
    return tokens;
}

void accesses_end(const char *name, struct tokens tokens) {
    for (uint64_t i = 0; i < tokens.count; i++) {
        uint64_t now = streamsan_now();
        struct handle_record record = {
            .head.type = RECORD_HOST_ACCESS_END,
            .call = {.began = now, .ended = now, .thread = streamsan_thread(), .name = streamsan_name(name)},
            .handle = tokens.first + i};
        streamsan_emit(&record.head, sizeof record, NULL, 0);
    }
}

bool requests_exist(void) {
    return request_count > 0;
}

static struct request *request_of(mpi_word handle) {
    struct request *request = TABLE_FIND(requests, handle);
    if (!request) {
        request = NEW(struct request);
        request->handle = handle;
        TABLE_ADD(requests, handle, request);
        request_count++;
    }
    return request;
}

void request_begin(mpi_word handle, struct tokens tokens) {
    pthread_mutex_lock(&lock);
    struct request *request = request_of(handle);
    ARRAY_PUSH(request->running, tokens);
    ARRAY_FREE(request->persistent);
    pthread_mutex_unlock(&lock);
}

void request_define(mpi_word handle, struct touches *touches) {
    pthread_mutex_lock(&lock);
    struct request *request = request_of(handle);
    ARRAY_FREE(request->persistent);
    request->persistent = *touches;
    *touches = (struct touches){0};
    pthread_mutex_unlock(&lock);
}

void request_start(const char *name, mpi_word handle) {
    pthread_mutex_lock(&lock);
    struct request *request = TABLE_FIND(requests, handle);
    if (request)
        record_touches(name, &request->persistent, 0);
    pthread_mutex_unlock(&lock);
}

void request_end(const char *name, mpi_word handle) {
    pthread_mutex_lock(&lock);
    struct request *request = TABLE_FIND(requests, handle);
    if (request) {
        HASH_DEL(requests, request);
        request_count--;
        ARRAY_EACH (tokens, request->running)
            accesses_end(name, *tokens);
        ARRAY_FREE(request->running);
        ARRAY_FREE(request->persistent);
        free(request);
    }
    pthread_mutex_unlock(&lock);
}
