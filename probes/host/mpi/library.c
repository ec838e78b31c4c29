#include "host/mpi/library.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "runtime/shim.h"

static const struct mpi_abi abis[] = {
    {.mark = "ompi_mpi_comm_world", .handle_size = sizeof(void *), .in_place = 1, .no_process = -2},
    {.mark = "MPIR_Dup_fn", .handle_size = sizeof(int), .in_place = (mpi_word)-1, .no_process = -1},
};

static const struct mpi_abi *abi;
static int (*type_size)(mpi_word, int64_t *);
static int (*type_extent)(mpi_word, int64_t *, int64_t *), (*type_true_extent)(mpi_word, int64_t *, int64_t *);
static int (*is_inter)(mpi_word, int *), (*own_rank)(mpi_word, int *), (*group_size)(mpi_word, int *);

struct names {
    char **items;
    size_t count, capacity;
};

static int add_name(struct dl_phdr_info *info, size_t size, void *list) {
    (void)size;
    struct names *names = list;
    if (info->dlpi_name[0])
        ARRAY_PUSH(*names, alloc_string(info->dlpi_name));
    return 0;
}

static bool is_ours(const void *address) {
    Dl_info theirs, ours;
    return dladdr(address, &theirs) && dladdr(abis, &ours) && theirs.dli_fbase == ours.dli_fbase;
}

// The library that has it is held open from then on, so that the address stays good.
static void *find_in_private_libraries(const char *name) {
    struct names names = {0};
    void *found = NULL;
    dl_iterate_phdr(add_name, &names);
    ARRAY_EACH (path, names) {
        void *library = found ? NULL : dlopen(*path, RTLD_LAZY | RTLD_NOLOAD);
        void *symbol = library ? dlsym(library, name) : NULL;
        if (symbol && !is_ours(symbol))
            found = symbol;
        else if (library)
            dlclose(library);
        free(*path);
    }
    ARRAY_FREE(names);
    return found;
}

void *mpi_find(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    if (!found)
        found = find_in_private_libraries(name);
    dlerror(); // our failed lookups are not the target's
    return found;
}

static void identify_library(void) {
    if (!(type_size = mpi_find("PMPI_Type_size_x")) || !(type_extent = mpi_find("PMPI_Type_get_extent_x")) ||
        !(type_true_extent = mpi_find("PMPI_Type_get_true_extent_x")) ||
        !(is_inter = mpi_find("PMPI_Comm_test_inter")) || !(own_rank = mpi_find("PMPI_Comm_rank")) ||
        !(group_size = mpi_find("PMPI_Comm_size")))
        return;
    for (size_t i = 0; i < COUNT_OF(abis) && !abi; i++)
        if (mpi_find(abis[i].mark))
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
    if (bound && !is_ours(bound))
        streamsan_emit_text(RECORD_BLIND_SPOT, 0, "MPI calls were not checked: MPI is linked into the program itself");
    else if ((getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_RANK")) && !abi && !dl_iterate_phdr(is_mpi_library, NULL))
        streamsan_emit_text(RECORD_BLIND_SPOT, 0,
                            "MPI calls were not checked: an MPI launcher started the program, "
                            "but it loaded no shared MPI library");
}
