// How sure the host is that some work is complete, and how it came to know.
#pragma once

#include "trace/records.h"

// Knowledge of one grade is also knowledge of the weaker ones.
enum grade {
    GRADE_NONE,
    GRADE_POSSIBLE,   // the work set a flag that the host may have polled
    GRADE_PRACTICAL,  // a call waited for it on today's drivers, with no promise
    GRADE_GUARANTEED, // CUDA's documentation promises it to the thread that learnt it
    // Every thread knows. Threads pass on what they learn in ways that no probe sees, so this follows at once from
    // the grade before, unless they are kept apart. Such work precedes all later work, and can be forgotten.
    GRADE_SETTLED,
    GRADE_LIMIT
};

enum learnt_by {
    LEARNT_BY_WAIT,          // a call blocked until it was complete
    LEARNT_BY_POLL,          // a query found it complete
    LEARNT_BY_HOST_FUNCTION, // one that follows it started
    LEARNT_BY_FLAG,          // it precedes a write to memory that the host, or a wait that has passed, may have seen
    LEARNT_BY_END,           // its context, its process or its MPI request ended
    LEARNT_BY_ASSUMPTION,    // it is taken to be complete, to save memory or a second finding of one bug
};

// The call holds the thread and the call site. It is zeroed if no call is to thank.
struct witness {
    struct call call;
    enum learnt_by means;
};
