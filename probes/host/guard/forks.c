#include "host/guard/forks.h"

#include <pthread.h>
#include <sys/mman.h>

#include "host/guard/buffers.h"
#include "host/guard/handlers.h"
#include "host/guard/lock.h"
#include "host/guard/pages.h"

// A child that was not given the pages could put something else there.
static bool concerns_child(const struct watch *watch) {
    struct span pages = pages_under(span_of_region(&watch->use.region));
    struct buffer buffer;
    return watch->use.mode != ACCESS_READ && buffers_find(span_of_region(&watch->use.region), &buffer) &&
           buffer.memory == MEMORY_PINNED && msync((void *)pages.start, pages.end - pages.start, MS_ASYNC) == 0;
}

// If another thread held the lock, the tables may be half changed.
static void start_child(void) {
    bool tables_are_whole = guard_lock_reset_in_child();
    guard_lock();
    for (size_t i = pages_watch_count(); tables_are_whole && i-- > 0;)
        if (!concerns_child(pages_watch(i)))
            pages_remove_watch(pages_watch(i));
    if (tables_are_whole && pages_watch_count()) {
        handlers_keep_in_child();
    } else {
        buffers_clear_in_child();
        pages_clear_in_child();
    }
    guard_unlock();
}

void forks_follow(void) {
    pthread_atfork(NULL, NULL, start_child);
}
