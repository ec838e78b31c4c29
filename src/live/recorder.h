// --record: saves each CUDA process's records as a trace of its own, under a name that no other host will choose.
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "trace/records.h"

struct recorder {
    const char *folder;
    struct record *run; // opens every trace
    struct recording *recordings;
    uint32_t current;
    ARRAY(char *) problems; // that no trace holds
    bool any;
};

void recorder_take(void *self, const struct record *record);
void recorder_flush(struct recorder *recorder);
// Leaves a trace of the problems that belong to no process's, so that they fail the later report too.
void recorder_save_problems(const struct recorder *recorder);
void recorder_free(struct recorder *recorder);
