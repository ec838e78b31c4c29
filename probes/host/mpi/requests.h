// Records MPI's accesses, and remembers which of them each request keeps going.
#pragma once

#include "host/mpi/touches.h"

// Accesses that have begun: one for each of `count` consecutive tokens.
struct tokens {
    uint64_t first, count;
    struct room room; // the last one's
};

struct tokens accesses_begin(const char *name, const struct touches *touches);
// `length` is that of the message that was received, or MPI_LENGTH_UNKNOWN.
void accesses_end(const char *name, const struct tokens *tokens, int64_t length);

bool requests_exist(void);
void request_begin(mpi_word handle, struct tokens tokens);
// A persistent request takes over `touches`.
void request_define(mpi_word handle, struct touches *touches);
void request_start(const char *name, mpi_word handle);
void request_rename(mpi_word handle, mpi_word new_handle);
// A persistent request may be started again, unless it is `freed`.
void request_end(const char *name, mpi_word handle, bool freed, int64_t length);
