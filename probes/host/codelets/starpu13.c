// StarPU 1.3 has no interface for tools. A worker stores its task under a thread key just before it looks up the
// codelet's function, so that call is redirected, and puts a stand-in in the function's place.
// A stand-in belongs to one function for good: a codelet that is copied, or shared by workers, keeps its meaning.
#include <errno.h>
#include <pthread.h>

#include "host/codelets/starpu.h"
#include "host/codelets/starpu_task.h"
#include "runtime/linkage.h"

// clang-format off
#define EACH_OF_8(apply, n) apply(n##0) apply(n##1) apply(n##2) apply(n##3) apply(n##4) apply(n##5) apply(n##6) apply(n##7)
#define EACH_OF_64(apply, n) EACH_OF_8(apply, n##0) EACH_OF_8(apply, n##1) EACH_OF_8(apply, n##2) EACH_OF_8(apply, n##3) \
                             EACH_OF_8(apply, n##4) EACH_OF_8(apply, n##5) EACH_OF_8(apply, n##6) EACH_OF_8(apply, n##7)
// Applies a macro to the octal numbers from 0000 to 0777.
#define EACH_INDEX(apply) EACH_OF_64(apply, 00) EACH_OF_64(apply, 01) EACH_OF_64(apply, 02) EACH_OF_64(apply, 03) \
                          EACH_OF_64(apply, 04) EACH_OF_64(apply, 05) EACH_OF_64(apply, 06) EACH_OF_64(apply, 07)
// clang-format on
enum { STAND_INS = 512 };

static starpu_function *originals[STAND_INS], *stand_ins[STAND_INS];
static size_t used;
static pthread_mutex_t assigning = PTHREAD_MUTEX_INITIALIZER;
static SHIM_THREAD_LOCAL bool in_codelet;

// StarPU and programs also call a codelet's function directly, and then it is no task.
__attribute__((noinline)) static void run_original(void **buffers, void *argument, size_t index) {
    int saved_errno = errno;
    struct cuda_task current;
    struct codelet codelet;
    bool is_task = !in_codelet && starpu_task_current(&current) && *current.function == stand_ins[index];
    if (is_task) {
        in_codelet = true;
        starpu_task_enter(&codelet, &current, originals[index]);
    }
    errno = saved_errno;
    originals[index](buffers, argument);
    if (is_task) {
        codelet_leave(&codelet);
        in_codelet = false;
    }
}

#define DEFINE_STAND_IN(index)                                     \
    static void stand_in_##index(void **buffers, void *argument) { \
        run_original(buffers, argument, index);                    \
    }
EACH_INDEX(DEFINE_STAND_IN)

static starpu_function *stand_in_for(starpu_function *function) {
    for (size_t i = 0; i < used; i++)
        if (function == stand_ins[i] || function == originals[i])
            return stand_ins[i];
    if (used == STAND_INS) {
        CODELET_BLIND_SPOT_ONCE("only the first %d CUDA functions of StarPU 1.3 are checked as codelets", STAND_INS);
        return function;
    }
    originals[used] = function;
    return stand_ins[used++];
}

static int set_key_then_wrap(pthread_key_t key, const void *value) {
    int status = pthread_setspecific(key, value), saved_errno = errno;
    struct cuda_task current;
    if (value && starpu_task_current(&current) && current.task == value) {
        pthread_mutex_lock(&assigning);
        __atomic_store_n(current.function, stand_in_for(*current.function), __ATOMIC_RELEASE);
        pthread_mutex_unlock(&assigning);
    }
    errno = saved_errno;
    return status;
}

// The table is filled here, since an initialiser would cost every process a relocation for each entry.
#define LIST_STAND_IN(index) stand_ins[index] = stand_in_##index;

bool starpu13_attach(const struct dl_phdr_info *library) {
    EACH_INDEX(LIST_STAND_IN)
    return imports_redirect(library, "pthread_setspecific", (void *)set_key_then_wrap);
}
