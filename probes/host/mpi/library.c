#include "host/mpi/library.h"

#include "base/array.h"
#include "runtime/linkage.h"

// MPI_Get_count would need the datatype, which may have been freed by the time that a request completes.
struct open_mpi_status {
    int source, tag, error, cancelled;
    int64_t length;
};

struct mpich_status {
    uint32_t length_low, cancelled : 1, length_high : 31;
    int source, tag, error;
};

static int64_t length_in_open_mpi(const void *bytes) {
    const struct open_mpi_status *status = bytes;
    return status->cancelled ? MPI_LENGTH_UNKNOWN : status->length;
}

static int64_t length_in_mpich(const void *bytes) {
    const struct mpich_status *status = bytes;
    return status->cancelled ? MPI_LENGTH_UNKNOWN : (int64_t)status->length_high << 32 | status->length_low;
}

static const struct mpi_abi abis[] = {
    {"ompi_mpi_comm_world", sizeof(void *), sizeof(struct open_mpi_status), .in_place = 1, .no_status = 0,
     .no_process = -2, .length_in = length_in_open_mpi},
    {"MPIR_Dup_fn", sizeof(int), sizeof(struct mpich_status), .in_place = (mpi_word)-1, .no_status = 1,
     .no_process = -1, .length_in = length_in_mpich},
};

static void *function_in(const struct dl_phdr_info *object, const char *name) {
    return exports_address(object, exports_find(object, name));
}

struct mpi_library mpi_library_of(const struct dl_phdr_info *object) {
    struct mpi_library library = {0};
    bool answers = (library.type_size = function_in(object, "PMPI_Type_size_x")) &&
                   (library.type_extent = function_in(object, "PMPI_Type_get_extent_x")) &&
                   (library.type_true_extent = function_in(object, "PMPI_Type_get_true_extent_x")) &&
                   (library.is_inter = function_in(object, "PMPI_Comm_test_inter")) &&
                   (library.own_rank = function_in(object, "PMPI_Comm_rank")) &&
                   (library.group_size = function_in(object, "PMPI_Comm_size"));
    for (size_t i = 0; answers && i < COUNT_OF(abis) && !library.abi; i++)
        if (exports_have(object, abis[i].mark))
            library.abi = &abis[i];
    return library;
}

mpi_word mpi_handle_at(const struct mpi_abi *abi, mpi_word array, size_t index) {
    return abi->handle_size == sizeof(int) ? ((const unsigned *)array)[index] : ((const mpi_word *)array)[index];
}

bool mpi_layout(const struct mpi_library *library, mpi_word datatype, struct mpi_layout *layout) {
    int64_t lower_bound;
    return library->type_size(datatype, &layout->size) == 0 &&
           library->type_extent(datatype, &lower_bound, &layout->extent) == 0 &&
           library->type_true_extent(datatype, &layout->first, &layout->true_extent) == 0;
}

bool mpi_group(const struct mpi_library *library, mpi_word communicator, struct mpi_group *group) {
    int inter;
    return library->is_inter(communicator, &inter) == 0 && !inter &&
           library->own_rank(communicator, &group->rank) == 0 && library->group_size(communicator, &group->size) == 0;
}
