// How an MPI call is described. Arguments are numbered from 1, as in the standard's synopses; 0 is none.
#pragma once

#include "host/mpi/library.h"

enum { MPI_SIDES = 3, MPI_ARGUMENTS_MAX = 13 };

enum flow {
    SENDS = 1,
    RECEIVES,
    BROADCASTS, // the root sends and the others receive
    UNSIZED,    // the bytes are not worked out
};

// One buffer of a call.
struct side {
    uint8_t flow;
    uint8_t buffer, count, datatype;
    uint8_t peer;          // nothing moves if that is MPI_PROC_NULL
    uint8_t displacements; // then `count` is an array too, and each rank has a block
    uint8_t position;      // points to the offset from which the elements lie packed
    bool per_rank;         // each rank has a block of `count`
    bool root_only;
    bool keeps_own_block; // with MPI_IN_PLACE, this rank's block is only read
    bool at_most;         // a status will tell how much was filled. Only for the last side
};

enum lifetime {
    BLOCKS,         // the accesses end with the call
    BEGINS_REQUEST, // they end with `request`
    DEFINES_REQUEST,
    STARTS_REQUESTS,
    COMPLETES_REQUESTS,
};

enum request_form {
    REQUEST_IN_MEMORY,
    REQUEST_BY_VALUE,
    REQUEST_IS_FILE, // a file has one split collective at a time
};

struct mpi_call {
    const char *name, *large_count_name;
    enum lifetime lifetime;
    struct side sides[MPI_SIDES];
    uint8_t communicator, root; // of a collective
    uint8_t request, request_count, request_form;
    // What it returns. Without the first three, it completes all its requests. It has a status for each of those.
    uint8_t flag, indices, index_count, status;
};

extern const struct mpi_call mpi_calls[]; // ends with a zeroed one

// One function of one library.
struct mpi_function {
    const struct mpi_call *call;
    const char *name;
    bool large_counts; // its counts, displacements and positions have 64 bits
    struct mpi_library library;
    void *original;
};

// `arguments` starts at index 1, and may be changed.
int mpi_intercept(const struct mpi_function *function, mpi_word *arguments);
