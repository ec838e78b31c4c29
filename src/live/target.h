// The program that we run, with all its descendants. Signals meant for it pass through us.
// Only the main thread may call these. Children that other threads start are left alone.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "protocol/control.h"

struct target {
    pid_t pid;
    int signals; // a descriptor to poll
    bool exited;
    int status;           // as a shell would give it
    int fatal_signal;     // that it died of, or 0
    bool has_descendants; // any process of ours still runs
    int interruptions;    // signals so far that ask the run to end
    bool saw_sigint;
    bool may_be_halted; // by us, for a debugger
    unsigned notices;   // that its processes have sent
};

static inline unsigned notice_bit(enum control_notice notice) {
    return 1U << (notice - NOTICE_UNREACHABLE);
}

// Returns 0, or the errno that kept the program from starting.
// `streams` holds descriptors for its input, output and errors, or is NULL for ours.
int target_start(struct target *target, char *const *arguments, const int *streams);
// Passes on signals and reaps children. Does not wait.
void target_update(struct target *target);
void target_kill_all(struct target *target);
// Waits for the program itself, still passing on signals.
void target_wait(struct target *target);
// If a signal ended the program, ends us by the same, which our parent can tell from any exit status.
void target_die_alike(const struct target *target);
