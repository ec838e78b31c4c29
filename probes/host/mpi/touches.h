// The bytes that an MPI call touches.
#pragma once

#include "base/array.h"
#include "base/region.h"
#include "host/mpi/calls.h"

struct touch {
    struct region region;
    enum access_mode mode;
};

// A receive buffer that the message may not fill.
struct room {
    mpi_word start;
    int64_t count; // 0 if there is none
    struct mpi_layout layout;
};

struct touches {
    struct touch *items;
    size_t count, capacity;
    struct room room; // the last item's
};

// Also leaves their pages unguarded, since the kernel or a network card may reach them, and reports what it misses.
void touches_collect(struct touches *touches, const struct mpi_function *function, const mpi_word *arguments);
// The address from which a message of `length` bytes leaves the room untouched, or 0 if it may fill it.
uint64_t room_filled_end(const struct room *room, int64_t length);
