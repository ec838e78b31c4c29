#include "cli/progress.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/threads.h"

static const double QUIET_SECONDS = 2;
enum { TICK_MICROSECONDS = 250000 };

// A thread draws it, as the work may be one long wait for nvdisasm.
static struct {
    pthread_mutex_t lock;
    const char *what; // NULL if there is no work
    const _Atomic uint64_t *done;
    uint64_t total;
    double began;
    bool is_drawn, has_thread;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void erase(void) {
    if (progress.is_drawn)
        dprintf(STDERR_FILENO, "\r\033[K");
    progress.is_drawn = false;
}

// A job in the background would scribble over the prompt.
static void draw(void) {
    double seconds = seconds_now() - progress.began;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (!progress.what || seconds < QUIET_SECONDS || (foreground > 0 && foreground != getpgrp()))
        return;
    uint64_t done = progress.total ? *progress.done : 0;
    if (progress.total && done <= progress.total)
        dprintf(STDERR_FILENO, "\rstreamsan: %s, %d%%\033[K", progress.what,
                (int)(100 * (double)done / (double)progress.total));
    else
        dprintf(STDERR_FILENO, "\rstreamsan: %s, %d s\033[K", progress.what, (int)seconds);
    progress.is_drawn = true;
}

static void *tick(void *unused) {
    for (;;) {
        usleep(TICK_MICROSECONDS);
        pthread_mutex_lock(&progress.lock);
        draw();
        pthread_mutex_unlock(&progress.lock);
    }
    return unused;
}

static bool start_thread(void) {
    pthread_t thread;
    return isatty(STDERR_FILENO) && terminal_takes_escapes() && thread_start_masked(&thread, tick, NULL) == 0 &&
           pthread_detach(thread) == 0;
}

void progress_begin(const char *what, const _Atomic uint64_t *done, uint64_t total) {
    pthread_mutex_lock(&progress.lock);
    progress.began = progress.what ? progress.began : seconds_now();
    progress.what = what;
    progress.done = done;
    progress.total = total;
    progress.has_thread = progress.has_thread || start_thread();
    pthread_mutex_unlock(&progress.lock);
}

void progress_end(void) {
    progress_make_way();
    progress.what = NULL;
    progress_go_on();
}

void progress_make_way(void) {
    pthread_mutex_lock(&progress.lock);
    erase();
}

void progress_go_on(void) {
    pthread_mutex_unlock(&progress.lock);
}
