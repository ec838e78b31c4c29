#include "host/mpi/library.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "runtime/loaded.h"

static const struct mpi_abi abis[] = {
    {.mark = "ompi_mpi_comm_world", .handle_size = sizeof(void *), .in_place = 1, .no_process = -2},
    {.mark = "MPIR_Dup_fn", .handle_size = sizeof(int), .in_place = (mpi_word)-1, .no_process = -1},
};

static const struct mpi_abi *abi;
static int (*type_size)(mpi_word, int64_t *);
static int (*type_extent)(mpi_word, int64_t *, int64_t *), (*type_true_extent)(mpi_word, int64_t *, int64_t *);
static int (*is_inter)(mpi_word, int *), (*own_rank)(mpi_word, int *), (*group_size)(mpi_word, int *);

static void identify_library(void) {
    if (!(type_size = loaded_find_original("PMPI_Type_size_x")) ||
        !(type_extent = loaded_find_original("PMPI_Type_get_extent_x")) ||
        !(type_true_extent = loaded_find_original("PMPI_Type_get_true_extent_x")) ||
        !(is_inter = loaded_find_original("PMPI_Comm_test_inter")) ||
        !(own_rank = loaded_find_original("PMPI_Comm_rank")) || !(group_size = loaded_find_original("PMPI_Comm_size")))
        return;
    for (size_t i = 0; i < COUNT_OF(abis) && !abi; i++)
        if (loaded_find_original(abis[i].mark))
            abi = &abis[i];
}

const struct mpi_abi *mpi_abi(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify_library);
    return abi;
}

mpi_word mpi_handle_at(mpi_word array, size_t index) {
    return abi->handle_size == sizeof(int) ? ((const unsigned *)array)[index] : ((const mpi_word *)array)[index];
}

bool mpi_layout(mpi_word datatype, struct mpi_layout *layout) {
    int64_t lower_bound;
    return type_size(datatype, &layout->size) == 0 && type_extent(datatype, &lower_bound, &layout->extent) == 0 &&
           type_true_extent(datatype, &layout->first, &layout->true_extent) == 0;
}

bool mpi_group(mpi_word communicator, struct mpi_group *group) {
    int inter;
    return is_inter(communicator, &inter) == 0 && !inter && own_rank(communicator, &group->rank) == 0 &&
           group_size(communicator, &group->size) == 0;
}

static int is_mpi_library(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    return starts_with(path_basename(info->dlpi_name), "libmpi");
}

// Calls bind to the program's own definitions before a preloaded library's.
__attribute__((destructor)) static void report_missed_hooks(void) {
    if (!streamsan_active())
        return;
    void *bound = dlsym(RTLD_DEFAULT, "PMPI_Send");
    if (bound && !loaded_is_ours(bound))
        streamsan_emit_text(RECORD_BLIND_SPOT, 0, "MPI calls were not checked: MPI is linked into the program itself");
    else if ((getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_RANK")) && !abi && !dl_iterate_phdr(is_mpi_library, NULL))
        streamsan_emit_text(RECORD_BLIND_SPOT, 0,
                            "MPI calls were not checked: an MPI launcher started the program, "
                            "but it loaded no shared MPI library");
}
