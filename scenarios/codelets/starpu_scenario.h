// What the StarPU scenarios share.
#pragma once

#include <ftw.h>
#include <signal.h>
#include <starpu.h>

#include "scenario.h"

typedef void CodeletFunction(void **buffers, void *argument);

__global__ void slow_increment(int *data) {
    spin_ms(20);
    data[threadIdx.x] += 1;
}

inline int remove_entry(const char *path, const struct stat *, int, FTW *) {
    return remove(path);
}

// StarPU aborts when it happens to notice a codelet that did not wait.
inline void finish_on_abort(int) {
    const char result[] = "result: wrong\n";
    _exit(write(STDOUT_FILENO, result, sizeof result - 1) < 0);
}

// Says whether to run the buggy form. StarPU gets an empty home, so that runs share nothing, and each goes through
// the first calibration with its device reset.
inline bool start_starpu(int argc, char **argv, const char *cpu_workers = "0") {
    char home[] = P_tmpdir "/starpu-XXXXXX";
    CHECK(!mkdtemp(home));
    setenv("STARPU_HOME", home, 1);
    setenv("STARPU_NCPU", cpu_workers, 1);
    setenv("STARPU_NCUDA", "1", 1);
    setenv("STARPU_NOPENCL", "0", 1);
    setenv("STARPU_SILENT", "1", 1);
    setenv("STARPU_WORKERS_NOBIND", "1", 1);
    CHECK(starpu_init(nullptr));
    nftw(home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    signal(SIGABRT, finish_on_abort);
    return start(argc, argv, slow_increment);
}

inline int finish_starpu(bool ok) {
    starpu_shutdown();
    return finish(ok);
}

// For a function that updates one vector.
inline starpu_codelet new_codelet(const char *name, CodeletFunction *function, char cuda_flags = 0) {
    starpu_codelet codelet;
    starpu_codelet_init(&codelet);
    codelet.name = name;
    codelet.cuda_funcs[0] = function;
    codelet.cuda_flags[0] = cuda_flags;
    codelet.nbuffers = 1;
    codelet.modes[0] = STARPU_RW;
    return codelet;
}

template <class Item = int> Item *vector_in(void **buffers) {
    return (Item *)STARPU_VECTOR_GET_PTR(buffers[0]);
}

// Runs a chain of tasks on a vector of ones, taking the codelets in turn, and says whether it ends up as expected.
template <class Item> bool chain_gives(Item expected, int tasks, starpu_codelet *codelets, int codelet_count = 1) {
    Item *host;
    CHECK(starpu_malloc((void **)&host, N * sizeof(Item)));
    for (int i = 0; i < N; i++)
        host[i] = 1;
    starpu_data_handle_t vector;
    starpu_vector_data_register(&vector, STARPU_MAIN_RAM, (uintptr_t)host, N, sizeof(Item));
    for (int i = 0; i < tasks; i++) {
        starpu_task *task = starpu_task_create();
        task->name = "time step";
        task->cl = &codelets[i % codelet_count];
        task->handles[0] = vector;
        CHECK(starpu_task_submit(task));
    }
    starpu_data_unregister(vector);
    CHECK(starpu_task_wait_for_all());
    bool ok = true;
    for (int i = 0; i < N; i++)
        ok &= host[i] == expected;
    return ok;
}
