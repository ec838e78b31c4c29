// An MPI library of the target's. Its binary interface is Open MPI's or MPICH's, and no header is needed: handles and
// integers alike are passed on as machine words.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t mpi_word;

enum { MPI_STATUS_SIZE_MAX = 24, MPI_LENGTH_UNKNOWN = -1 };

struct mpi_abi {
    const char *mark;                // a symbol that only such libraries define
    size_t handle_size, status_size; // in memory
    mpi_word in_place, no_status;
    int no_process;
    int64_t (*length_in)(const void *status); // of a message, in bytes; unknown if it was cancelled
};

struct mpi_library {
    const struct mpi_abi *abi; // NULL if its interface is not known
    int (*type_size)(mpi_word, int64_t *);
    int (*type_extent)(mpi_word, int64_t *, int64_t *), (*type_true_extent)(mpi_word, int64_t *, int64_t *);
    int (*is_inter)(mpi_word, int *), (*own_rank)(mpi_word, int *), (*group_size)(mpi_word, int *);
};

struct mpi_library mpi_library_of(const struct dl_phdr_info *object);
mpi_word mpi_handle_at(const struct mpi_abi *abi, mpi_word array, size_t index);

struct mpi_layout {
    int64_t size, extent;       // bytes in one element; distance to the next
    int64_t first, true_extent; // where its data starts; from there to its end
};
bool mpi_layout(const struct mpi_library *library, mpi_word datatype, struct mpi_layout *layout);

static inline bool mpi_has_holes(const struct mpi_layout *layout) {
    return layout->size != layout->true_extent;
}

struct mpi_group {
    int rank, size;
};
// False for an intercommunicator, whose collectives follow other rules.
bool mpi_group(const struct mpi_library *library, mpi_word communicator, struct mpi_group *group);
