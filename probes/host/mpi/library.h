// The target's MPI library, found at run time. Its binary interface is Open MPI's or MPICH's, and no header is needed:
// handles and integers alike are passed on as machine words.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t mpi_word;

struct mpi_abi {
    const char *mark;   // a symbol that only such libraries define
    size_t handle_size; // in memory
    mpi_word in_place;
    int no_process;
};

// NULL if the library has an interface that is not known.
const struct mpi_abi *mpi_abi(void);
mpi_word mpi_handle_at(mpi_word array, size_t index);

struct mpi_layout {
    int64_t size, extent;       // bytes in one element; distance to the next
    int64_t first, true_extent; // where its data starts; from there to its end
};
bool mpi_layout(mpi_word datatype, struct mpi_layout *layout);

struct mpi_group {
    int rank, size;
};
// False for an intercommunicator, whose collectives follow other rules.
bool mpi_group(mpi_word communicator, struct mpi_group *group);
