// Records MPI's accesses, and remembers which of them each request keeps going.
#pragma once

#include "host/mpi/touches.h"

// Accesses that have begun: one for each of `count` consecutive tokens.
struct tokens {
    uint64_t first, count;
};

struct tokens accesses_begin(const char *name, const struct touches *touches);
void accesses_end(const char *name, struct tokens tokens);

bool requests_exist(void);
void request_begin(mpi_word handle, struct tokens tokens);
// A persistent request takes over `touches`.
void request_define(mpi_word handle, struct touches *touches);
// Its handle does not show when a persistent request completes, so it is checked only as it starts.
void request_start(const char *name, mpi_word handle);
void request_end(const char *name, mpi_word handle);
