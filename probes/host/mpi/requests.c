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

struct tokens accesses_begin(const char *name, const struct touches *touches) {
    struct tokens tokens = {atomic_fetch_add(&next_token, touches->count), touches->count, touches->room};
    struct host_access_record record = {.head.type = RECORD_HOST_ACCESS, .call = streamsan_call(name)};
    for (size_t i = 0; i < touches->count; i++) {
        record.call.flags = touches->room.count && i + 1 == touches->count ? HOST_ACCESS_AT_MOST : 0;
        record.token = tokens.first + i;
        record.region = touches->items[i].region;
        record.mode = touches->items[i].mode;
        streamsan_emit(&record.head, sizeof record, NULL, 0);
    }
    return tokens;
}

void accesses_end(const char *name, const struct tokens *tokens, int64_t length) {
    for (uint64_t i = 0; i < tokens->count; i++) {
        uint64_t now = streamsan_now(),
                 filled_end = i + 1 == tokens->count ? room_filled_end(&tokens->room, length) : 0;
        struct handle_record record = {
            .head.type = RECORD_HOST_ACCESS_END,
            .call = {.began = now, .ended = now, .thread = streamsan_thread(), .name = streamsan_name(name)},
            .handle = tokens->first + i};
        streamsan_emit(&record.head, sizeof record, &filled_end, filled_end ? sizeof filled_end : 0);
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
    if (request && request->persistent.count)
        ARRAY_PUSH(request->running, accesses_begin(name, &request->persistent));
    pthread_mutex_unlock(&lock);
}

void request_rename(mpi_word handle, mpi_word new_handle) {
    pthread_mutex_lock(&lock);
    struct request *request = TABLE_FIND(requests, handle);
    if (request) {
        HASH_DEL(requests, request);
        request->handle = new_handle;
        TABLE_ADD(requests, handle, request);
    }
    pthread_mutex_unlock(&lock);
}

void request_end(const char *name, mpi_word handle, bool freed, int64_t length) {
    pthread_mutex_lock(&lock);
    struct request *request = TABLE_FIND(requests, handle);
    if (request) {
        ARRAY_EACH (tokens, request->running)
            accesses_end(name, tokens, request->running.count == 1 ? length : MPI_LENGTH_UNKNOWN);
        ARRAY_FREE(request->running);
    }
    if (request && (freed || !request->persistent.count)) {
        HASH_DEL(requests, request);
        request_count--;
        ARRAY_FREE(request->persistent);
        free(request);
    }
    pthread_mutex_unlock(&lock);
}
