// What the compiled workloads share. Each program runs those that its arguments name, and prints "NAME MICROSECONDS".
#pragma once

#include <time.h>

#include "scenario.h"

// Long enough for tiny launches to fill the record buffer, so that a command which cannot keep up shows in the figure.
const double TIMED_SECONDS = 0.4, WARM_UP_SECONDS = 0.05;

inline double seconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

// Repeats `work`, which returns how many units it queued, and gives the microseconds for one. A fixed time, not a fixed
// count, keeps a slow tool from making the run long.
template <class Work> double repeat_for(double duration, Work work) {
    double began = seconds(), units = 0;
    while (seconds() - began < duration)
        units += work();
    CHECK(cudaDeviceSynchronize());
    return (seconds() - began) * 1e6 / units;
}

template <class Work> double time_unit(Work work) {
    repeat_for(WARM_UP_SECONDS, work);
    return repeat_for(TIMED_SECONDS, work);
}

struct Workload {
    const char *name;
    double (*measure)();
};

template <size_t COUNT> int run_workloads(int argc, char **argv, const Workload (&workloads)[COUNT]) {
    for (int i = 1; i < argc; i++) {
        const Workload *chosen = workloads;
        while (chosen < workloads + COUNT && strcmp(chosen->name, argv[i]) != 0)
            chosen++;
        if (chosen == workloads + COUNT) {
            fprintf(stderr, "%s: no workload '%s'\n", argv[0], argv[i]);
            return 2;
        }
        printf("%s %.3f\n", chosen->name, chosen->measure());
        CHECK(cudaGetLastError());
    }
    return 0;
}
