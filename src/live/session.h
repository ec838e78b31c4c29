// One traced run of a program: it is followed until it and all its CUDA processes are done.
#pragma once

#include "live/backlog.h"
#include "live/collector.h"
#include "live/target.h"

struct session {
    struct collector collector;
    struct target target;
    struct backlog backlog;    // may stay zeroed, and must in lockstep
    struct codelets *codelets; // or NULL
    double timeout;            // seconds, or 0
    bool lockstep;
    // Called after records have come, and at least every so often (`periodic`). Returning true ends the program.
    bool (*review)(void *self, bool periodic);
    void (*ended)(void *self); // optional: the program has, though the analysis may be far behind
    void *self;
};

// The collector is open and the target started. Returns END_ flags. After an interruption the program may still run.
// The backlog is empty and closed when it returns.
uint32_t session_follow(struct session *session);
