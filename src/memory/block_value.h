// Where the value in a pool's block came from, and whether a graph has written over it since.
#pragma once

#include "memory/access.h"

struct block_value {
    struct operation *writer;          // the latest work of its own that may have written it
    uint64_t first_exec;               // the graph that was the first to; 0 if that was other work
    struct operation_access overwrite; // its operation is NULL if there is none. Only that is kept
};
