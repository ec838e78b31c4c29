#include "host/libraries/handles.h"

#include <pthread.h>

#include "base/hash.h"
#include "base/key_map.h"

static struct key_map states;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t key_of(const struct invocation *invocation, int64_t handle) {
    return hash_word(hash_word(0, (uintptr_t)invocation->instance), (uint64_t)handle);
}

static void take_lock(void) {
    pthread_mutex_lock(&lock);
}

static void release_lock(void) {
    pthread_mutex_unlock(&lock);
}

// A forked child may still destroy its parent's handles as it exits.
__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(take_lock, release_lock, release_lock);
}

void *handle_find(const struct invocation *invocation, int64_t handle) {
    take_lock();
    void *state = key_map_find(&states, key_of(invocation, handle));
    release_lock();
    return state;
}

void *handle_find_or_add(const struct invocation *invocation, int64_t handle, size_t size) {
    take_lock();
    void **place = key_map_place(&states, key_of(invocation, handle));
    void *state = *place ? *place : (*place = alloc_zeroed(size));
    release_lock();
    return state;
}

void *handle_remove(const struct invocation *invocation, int64_t handle) {
    uint64_t key = key_of(invocation, handle);
    take_lock();
    void *state = key_map_find(&states, key);
    if (state)
        key_map_remove(&states, key);
    release_lock();
    return state;
}
