// Stands in for the functions in which a thread hands work to a pool and waits for it.
#include <fnmatch.h>
#include <pthread.h>
#include <unwind.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/text.h"
#include "runtime/loads.h"
#include "runtime/shim.h"
#include "runtime/stacks.h"
#include "runtime/stand_ins.h"

// No function below takes more than this many words and two real numbers, or returns a real number.
enum { WORDS_PASSED = 14, FUNCTIONS_MAX = 37 };
#define SEVEN_WORDS uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t
typedef uint64_t waiting_function(double, double, SEVEN_WORDS, SEVEN_WORDS);

// OpenBLAS binds its inner calls itself, so its products stand for them. NumPy's and SciPy's copies rename theirs.
#define BLAS_NAMES(name) "cblas_" name, "scipy_cblas_" name, "scipy_cblas_" name "64_"
#define BLAS_FORMS(name) BLAS_NAMES("s" name), BLAS_NAMES("d" name), BLAS_NAMES("c" name), BLAS_NAMES("z" name)

struct waiting_call {
    struct worker_pool *pool;
    waiting_function *real;
};

static uint64_t call_real(const struct waiting_call *call, const struct raw_arguments *arguments) {
    const uint64_t *w = arguments->words;
    return call->real(arguments->reals[0], arguments->reals[1], w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                      w[9], w[10], w[11], w[12], w[13]);
}

// An exception that passes through run_waiting ends the wait. A cleanup would need libgcc's unwinder in the shim.
__attribute__((used)) static _Unwind_Reason_Code end_wait_on_unwind(int version, _Unwind_Action actions) {
    (void)version;
    if (actions & _UA_CLEANUP_PHASE)
        waiters_end();
    return _URC_CONTINUE_UNWIND;
}

static uint64_t run_waiting(const void *self, const struct raw_arguments *arguments) {
    __asm__(".cfi_personality 0x1b, end_wait_on_unwind"); // as a 4-byte distance
    const struct waiting_call *call = self;
    struct waiter *waiter = waiters_begin(call->pool);
    if (waiter)
        stacks_leave_for_workers(waiter);
    uint64_t result = call_real(call, arguments);
    waiters_end();
    return result;
}

static const struct waiter openmp_mark = {.pool_name = "OpenMP"};

struct parallel_region {
    void (*body)(void *data);
    void *data;
    pthread_t master;
    struct waiter waiter;
};

static void run_body(void *self) {
    const struct parallel_region *region = self;
    const struct waiter *before = pthread_equal(region->master, pthread_self()) ? waiters_serve_self(&openmp_mark)
                                                                                : waiters_serve(&region->waiter);
    region->body(region->data);
    waiters_serve(before);
}

// Each of these takes the region's body and its data first. No exception may leave a region.
static uint64_t run_region(const void *self, const struct raw_arguments *arguments) {
    if (!streamsan_active())
        return call_real(self, arguments);
    struct parallel_region region; // clearing the addresses would cost more than the rest
    region.body = (void (*)(void *))arguments->words[0];
    region.data = (void *)arguments->words[1];
    region.master = pthread_self();
    region.waiter.pool_name = openmp_mark.pool_name;
    stacks_leave_for_workers(&region.waiter);
    struct raw_arguments wrapped = *arguments;
    wrapped.words[0] = (uintptr_t)run_body;
    wrapped.words[1] = (uintptr_t)&region;
    return call_real(self, &wrapped);
}

static const struct pool_row {
    const char *name, *file;
    uint64_t (*run)(const void *self, const struct raw_arguments *arguments);
    const char *work; // for run_waiting: the function in which workers work, unless their threads start in the library
    const char *waits[FUNCTIONS_MAX];
} rows[] = {
    {"autograd",
     "libtorch_cpu.so*",
     run_waiting,
     "_ZN5torch8autograd6Engine11thread_mainERKSt10shared_ptrINS0_9GraphTaskEE",
     {"_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_"}},
    // GOMP_parallel_reductions is left out, as it looks into the data.
    {"OpenMP",
     "libgomp*",
     run_region,
     NULL,
     {"GOMP_parallel", "GOMP_parallel_sections", "GOMP_parallel_loop_static", "GOMP_parallel_loop_dynamic",
      "GOMP_parallel_loop_guided", "GOMP_parallel_loop_runtime", "GOMP_parallel_loop_nonmonotonic_dynamic",
      "GOMP_parallel_loop_nonmonotonic_guided", "GOMP_parallel_loop_nonmonotonic_runtime",
      "GOMP_parallel_loop_maybe_nonmonotonic_runtime"}},
    {"OpenBLAS", "lib*openblas*", run_waiting, NULL, {BLAS_FORMS("gemm"), BLAS_FORMS("gemv"), BLAS_FORMS("syrk")}},
};

static struct worker_pool *create_pool(const struct dl_phdr_info *library, const struct pool_row *row) {
    struct worker_pool *pool = NEW(struct worker_pool);
    const ElfW(Sym) *work = row->work ? exports_find(library, row->work) : NULL;
    pool->name = row->name;
    pool->at_root = !row->work;
    pool->start = pool->end = (uintptr_t)exports_address(library, work);
    pool->end += work ? work->st_size : 0;
    for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum;
         segment++) {
        if (!row->work && segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            pool->start = pool->start ? pool->start : library->dlpi_addr + segment->p_vaddr;
            pool->end = library->dlpi_addr + segment->p_vaddr + segment->p_memsz;
        }
    }
    waiters_add_pool(pool);
    return pool;
}

static void attach(const struct dl_phdr_info *library, const struct pool_row *row) {
    const char *const *name = row->waits;
    while (*name && !exports_find(library, *name))
        name++;
    if (!*name || stand_in_exists(library, *name) || !exports_set_writable(library, true))
        return;
    struct worker_pool *pool = row->run == run_waiting ? create_pool(library, row) : NULL;
    for (; *name; name++) {
        ElfW(Sym) *symbol = exports_find(library, *name);
        if (!symbol)
            continue;
        struct waiting_call call = {pool, (waiting_function *)exports_address(library, symbol)};
        stand_in_for(library, symbol, (struct stand_in){row->run, alloc_copy(&call, sizeof call), WORDS_PASSED});
    }
    exports_set_writable(library, false);
}

static int attach_if_known(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    for (const struct pool_row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (fnmatch(row->file, path_basename(object->dlpi_name), 0) == 0)
            attach(object, row);
    return 0;
}

__attribute__((constructor)) static void start_watching(void) {
    static struct load_watcher watcher = {.each_object = attach_if_known, .loaded = stand_ins_take_imports};
    loads_watch(&watcher);
}
