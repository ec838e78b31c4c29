// starpu_target CASE: submits tasks to real StarPU, whose CUDA worker runs over idle_runtime.c.
#if __has_include(<starpu.h>) // the linter may run without it

#include <starpu.h>

#include "cli/codelets/target.h"

void first(void **buffers, void *argument), second(void **buffers, void *argument);

void first(void **buffers, void *argument) {
    (void)buffers, (void)argument;
    mark_stack();
}

void second(void **buffers, void *argument) {
    (void)buffers, (void)argument;
    mark_stack();
}

static void run_task(struct starpu_codelet *codelet, const char *name) {
    struct starpu_task *task = starpu_task_create();
    task->cl = codelet;
    task->name = name;
    task->synchronous = 1;
    REQUIRE(starpu_task_submit(task) == 0);
}

static int only_second(unsigned worker, struct starpu_task *task, unsigned implementation) {
    (void)worker, (void)task;
    return implementation == 1;
}

static void on_worker(void *unused) {
    (void)unused;
}

static struct starpu_codelet plain = {.cuda_funcs = {first}, .name = "plain"};

static void run_each_kind(void) {
    static struct starpu_codelet flagged = {
        .cuda_funcs = {first}, .cuda_flags = {STARPU_CUDA_ASYNC}, .name = "flagged"};
    static struct starpu_codelet chosen = {.cuda_funcs = {first, second},
                                           .cuda_flags = {0, STARPU_CUDA_ASYNC},
                                           .can_execute = only_second,
                                           .name = "chosen"};
    static struct starpu_codelet on_cpu = {.cpu_funcs = {second}, .name = "on_cpu"}, copied;
    run_task(&flagged, NULL);
    run_task(&chosen, NULL);
    run_task(&on_cpu, NULL);
    copied = plain;
    copied.name = "copied";
    run_task(&copied, NULL);
    plain.cuda_funcs[0](NULL, NULL);
    starpu_execute_on_each_worker(on_worker, NULL, STARPU_CPU | STARPU_CUDA);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    for (int round = strcmp(argv[1], "twice") == 0 ? 2 : 1; round; round--) {
        REQUIRE(starpu_init(NULL) == 0);
        run_task(&plain, "step 1");
        if (strcmp(argv[1], "kinds") == 0)
            run_each_kind();
        starpu_shutdown();
    }
    return 0;
}

#endif
