// Where a task keeps its codelet, and a codelet its CUDA functions, depends on the release and on configure options.
// So StarPU is asked: its public accessors are given blank structs with one word set, until they react.
#include "host/codelets/starpu_task.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/array.h"
#include "runtime/loaded.h"

enum { CUDA_WORKER = 1, CUDA_ASYNC = 1, DEVELOPMENT_RELEASE = 99 };
enum {
    BLANK_WORDS = 8192, // more than either struct needs
    TASK_WORDS_TRIED = 8,
    // In every release a codelet starts with six words, and then cpu_funcs, cuda_funcs and cuda_flags,
    // each with an item for every implementation.
    CPU_FUNCTIONS_WORD = 6,
    IMPLEMENTATIONS_MAX = 64,
};

static struct {
    void (*get_version)(int *major, int *minor, int *release);
    int (*worker_get_id)(void);
    int (*worker_get_type)(int worker);
    int (*combined_worker_can_execute_task)(unsigned worker, void *task, unsigned implementation);
    void *(*task_get_current)(void);
    unsigned (*task_get_implementation)(void *task);
    unsigned long (*task_get_job_id)(void *task);
    const char *(*task_get_name)(void *task);
    const char *(*task_get_model_name)(void *task);
    void *(*cuda_get_local_stream)(void);
} starpu;

static char library_path[PATH_MAX];
static struct loaded_object library;
static bool has_functions, has_layout;
static size_t codelet_word, implementation_count;

bool starpu_task_use_library(const char *path) {
    if (!library_path[0] && strlen(path) < sizeof library_path)
        memcpy(library_path, path, strlen(path) + 1);
    return strcmp(library_path, path) == 0;
}

#define FIND(handle, name) (starpu.name = (__typeof__(starpu.name))dlsym(handle, "starpu_" #name))

// The handle is kept, so that the library stays where it is.
static void find_functions(void) {
    void *handle = dlopen(library_path, RTLD_LAZY | RTLD_NOLOAD);
    if (handle && !FIND(handle, cuda_get_local_stream)) {
        dlerror(); // built without CUDA, so there is nothing to follow
        return;
    }
    has_functions = handle && FIND(handle, get_version) && FIND(handle, worker_get_id) &&
                    FIND(handle, worker_get_type) && FIND(handle, combined_worker_can_execute_task) &&
                    FIND(handle, task_get_current) && FIND(handle, task_get_implementation) &&
                    FIND(handle, task_get_job_id) && FIND(handle, task_get_name) && FIND(handle, task_get_model_name) &&
                    streamsan_find_object((void *)starpu.get_version, &library);
    if (!has_functions)
        codelet_blind_spot("the codelets of %s are not checked: it lacks a function that is needed", library_path);
}

// Wherever the accessor looks in the decoy for a model or a name, it finds the decoy again, and not an empty string.
static bool find_codelet_word(void **task, void **decoy) {
    decoy += ((uintptr_t)decoy & 0xff) == 0;
    for (size_t i = 0; i < BLANK_WORDS - 1; i++)
        decoy[i] = decoy;
    for (codelet_word = 0; codelet_word < TASK_WORDS_TRIED; codelet_word++) {
        task[codelet_word] = decoy;
        if (starpu.task_get_model_name(task))
            return true;
        task[codelet_word] = NULL;
    }
    return false;
}

static bool find_implementation_count(void **task, void **codelet) {
    const uint32_t anywhere = INT32_MAX;
    memset(codelet, 0, BLANK_WORDS * sizeof *codelet);
    task[codelet_word] = codelet;
    memcpy(&task[codelet_word + 1], &anywhere, sizeof anywhere);
    for (implementation_count = 1; implementation_count <= IMPLEMENTATIONS_MAX; implementation_count++) {
        codelet[CPU_FUNCTIONS_WORD + implementation_count] = codelet;
        if (starpu.combined_worker_can_execute_task((unsigned)starpu.worker_get_id(), task, 0))
            return true;
    }
    return false;
}

static void find_layout(void) {
    void **task = alloc_zeroed(BLANK_WORDS * sizeof *task), **codelet = alloc_zeroed(BLANK_WORDS * sizeof *codelet);
    int major, minor, release;
    starpu.get_version(&major, &minor, &release);
    has_layout = find_codelet_word(task, codelet) && find_implementation_count(task, codelet);
    if (!has_layout)
        codelet_blind_spot("the codelets of StarPU %d.%d.%d are not checked: their layout is not understood", major,
                           minor, release);
    else if (release >= DEVELOPMENT_RELEASE)
        codelet_blind_spot("StarPU %d.%d.%d is a development version, whose codelets may go unchecked", major, minor,
                           release);
    free(task);
    free(codelet);
}

static void *task_of_cuda_worker(void) {
    static pthread_once_t functions_once = PTHREAD_ONCE_INIT, layout_once = PTHREAD_ONCE_INIT;
    pthread_once(&functions_once, find_functions);
    int worker = has_functions ? starpu.worker_get_id() : -1;
    void *task = worker >= 0 && starpu.worker_get_type(worker) == CUDA_WORKER ? starpu.task_get_current() : NULL;
    if (task)
        pthread_once(&layout_once, find_layout);
    return task && has_layout ? task : NULL;
}

bool starpu_task_current(struct cuda_task *current) {
    void **task = streamsan_active() ? task_of_cuda_worker() : NULL;
    starpu_function **codelet = task ? task[codelet_word] : NULL;
    size_t implementation = codelet ? starpu.task_get_implementation(task) : SIZE_MAX;
    if (implementation >= implementation_count)
        return false;
    starpu_function **functions = codelet + CPU_FUNCTIONS_WORD + implementation_count;
    const char *flags = (const char *)(functions + implementation_count);
    *current = (struct cuda_task){task, &functions[implementation], flags[implementation] & CUDA_ASYNC};
    uintptr_t address = (uintptr_t)*current->function;
    return address && (address < library.start || address >= library.end);
}

void starpu_task_enter(struct codelet *codelet, const struct cuda_task *current, starpu_function *function) {
    const char *name = starpu.task_get_model_name(current->task), *task_name = starpu.task_get_name(current->task);
    *codelet = (struct codelet){
        .function = (void *)function,
        .name = name,
        .task_name = task_name == name ? NULL : task_name, // an unnamed task answers with its codelet's name
        .stream = (uintptr_t)starpu.cuda_get_local_stream(),
        .task = starpu.task_get_job_id(current->task),
        .flags = CODELET_OF_STARPU | (current->asynchronous ? CODELET_ASYNCHRONOUS : 0),
    };
    codelet_enter(codelet);
}
