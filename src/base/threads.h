#pragma once

#include <pthread.h>
#include <signal.h>

// Starts a thread on which no signal lands. Returns what pthread_create does.
static inline int thread_start_masked(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
