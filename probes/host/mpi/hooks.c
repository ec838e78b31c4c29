// Stands in for the calls of each MPI library as it is loaded, and says so at exit if none could be followed.
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "host/mpi/calls.h"
#include "runtime/loads.h"
#include "runtime/shim.h"
#include "runtime/stand_ins.h"

static bool followed;

static uint64_t run_function(const void *function, const struct raw_arguments *raw) {
    mpi_word arguments[1 + MPI_ARGUMENTS_MAX] = {0};
    for (size_t i = 0; i < MPI_ARGUMENTS_MAX; i++)
        arguments[1 + i] = raw->words[i];
    return (uint64_t)mpi_intercept(function, arguments);
}

// Fortran bindings and profilers call it by its PMPI_ name.
static void attach_function(const struct dl_phdr_info *object, struct mpi_function function) {
    char *profiled = alloc_format("P%s", function.name);
    for (const char *name = profiled; name <= profiled + 1; name++) {
        ElfW(Sym) *symbol = exports_find(object, name);
        function.original = exports_address(object, symbol);
        if (symbol)
            stand_in_for(object, symbol,
                         (struct stand_in){run_function, alloc_copy(&function, sizeof function), MPI_ARGUMENTS_MAX});
    }
    free(profiled);
}

static bool is_attached(const struct dl_phdr_info *object) {
    for (const struct mpi_call *call = mpi_calls; call->name; call++)
        if (stand_in_exists(object, call->name))
            return true;
    return false;
}

// A profiler has no PMPI_ functions of its own.
static bool is_mpi(const struct dl_phdr_info *object) {
    return exports_find(object, "PMPI_Comm_rank");
}

// The program's calls of its own functions pass through no table.
static int attach_if_mpi(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    if (!object->dlpi_name[0] || !is_mpi(object) || is_attached(object) || !exports_set_writable(object, true))
        return 0;
    struct mpi_library library = mpi_library_of(object);
    for (const struct mpi_call *call = mpi_calls; call->name; call++) {
        attach_function(object, (struct mpi_function){call, call->name, .library = library});
        attach_function(object, (struct mpi_function){call, call->large_count_name, true, .library = library});
    }
    exports_set_writable(object, false);
    followed |= is_attached(object);
    return 0;
}

__attribute__((constructor)) static void start_watching(void) {
    static struct load_watcher watcher = {.each_object = attach_if_mpi, .loaded = stand_ins_take_imports};
    loads_watch(&watcher);
}

static int find_missed(struct dl_phdr_info *object, size_t size, void *reason) {
    (void)size;
    if (is_mpi(object) ? is_attached(object) : followed || !starts_with(path_basename(object->dlpi_name), "libmpi.so"))
        return 0;
    *(const char **)reason = object->dlpi_name[0] ? "MPI calls were not checked: the MPI library could not be hooked"
                                                  : "MPI calls were not checked: MPI is linked into the program itself";
    return 1;
}

__attribute__((destructor)) static void report_missed_calls(void) {
    const char *reason = NULL;
    if (!streamsan_active())
        return;
    if (!dl_iterate_phdr(find_missed, &reason) && !followed && (getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_RANK")))
        reason = "MPI calls were not checked: an MPI launcher started the program, but it loaded no shared MPI library";
    if (reason)
        streamsan_emit_text(RECORD_BLIND_SPOT, 0, reason);
}
