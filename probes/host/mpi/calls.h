// How an MPI call is described. Arguments are numbered from 1, as in the standard's synopses; 0 is none.
#pragma once

#include "host/mpi/library.h"

enum { MPI_SIDES = 2 };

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
    bool per_rank;         // each rank has a block of `count`
    bool root_only;
    bool keeps_own_block; // with MPI_IN_PLACE, this rank's block is only read
};

enum lifetime {
    BLOCKS,         // the accesses end with the call
    BEGINS_REQUEST, // they end with `request`
    DEFINES_REQUEST,
    STARTS_REQUESTS,
    COMPLETES_REQUESTS, // those whose handles it resets
    REPORTS_REQUEST,    // says through `flag` whether the request, passed by value, is complete
};

struct mpi_call {
    const char *name;
    enum lifetime lifetime;
    struct side sides[MPI_SIDES];
    uint8_t communicator, root; // of a collective
    uint8_t request, request_count, flag;
};

// `arguments` starts at index 1. `cached` holds the library's function of the name `symbol`.
int mpi_intercept(const struct mpi_call *call, const char *symbol, void *_Atomic *cached, const mpi_word *arguments);
