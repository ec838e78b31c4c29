// The bytes that an MPI call touches.
#pragma once

#include "base/array.h"
#include "base/region.h"
#include "host/mpi/calls.h"

struct touch {
    struct region region;
    enum access_mode mode;
};

struct touches {
    struct touch *items;
    size_t count, capacity;
};

// Also leaves their pages unguarded, since the kernel or a network card may reach them, and reports what it misses.
void touches_collect(struct touches *touches, const struct mpi_call *call, const mpi_word *arguments);
