// Reads the task that a StarPU worker is running, with no header of StarPU and no offsets from any one build.
#pragma once

#include "host/codelets/codelet.h"

typedef void starpu_function(void **buffers, void *argument);

struct cuda_task {
    void *task;
    starpu_function **function; // the chosen implementation's place in the codelet
    bool asynchronous;
};

// False if another copy of StarPU is in use.
bool starpu_task_use_library(const char *path);
// False unless this thread is a CUDA worker whose task has a CUDA function, and one from outside StarPU:
// StarPU's own, which set up cuBLAS or pin memory, are nothing that a user could mend.
bool starpu_task_current(struct cuda_task *current);
void starpu_task_enter(struct codelet *codelet, const struct cuda_task *current, starpu_function *function);
