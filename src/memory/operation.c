#include "memory/operation.h"

#include <string.h>

#include "base/pool.h"

struct graph_run no_graph_run;

static struct pool operations;

// In parts: compilers clear a struct of this size with an instruction that is slow to start.
inline struct operation *operation_create(enum operation_kind kind, const struct call *call) {
    struct operation *operation = pool_take(&operations, sizeof *operation);
    memset(operation, 0, offsetof(struct operation, call));
    operation->references = 1;
    operation->kind = kind;
    operation->run = &no_graph_run;
    operation->call = *call;
    operation->stream = (struct stream_label){0};
    operation->kernel = NULL;
    operation->clock = (struct clock){0};
    return operation;
}

void operation_free(struct operation *operation) {
    clock_release(&operation->clock);
    graph_run_release(operation->run);
    pool_give(&operations, operation);
}

struct graph_run *graph_run_create(const struct call *call, const struct exec *exec) {
    return alloc_copy(&(struct graph_run){1, *call, exec->serial, exec->graph, exec->launches},
                      sizeof(struct graph_run));
}

void graph_run_release(struct graph_run *run) {
    if (run != &no_graph_run && --run->references == 0)
        free(run);
}
