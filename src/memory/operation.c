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

void followers_add(struct followers *followers, struct operation *operation, uint64_t open_waits) {
    if (!open_waits)
        return;
    operation->open_waits = open_waits;
    operation->followers = followers;
    operation->waits_opened = followers->waits_opened;
    operation->older_follower = followers->newest;
    operation->follower_link = &followers->newest;
    if (followers->newest)
        followers->newest->follower_link = &operation->older_follower;
    followers->newest = operation;
}

static void leave_followers(const struct operation *operation) {
    *operation->follower_link = operation->older_follower;
    if (operation->older_follower)
        operation->older_follower->follower_link = operation->follower_link;
}

void followers_extend(struct followers *followers, struct operation *operation, uint64_t open_waits) {
    if (operation->open_waits)
        leave_followers(operation);
    followers_add(followers, operation, operation->open_waits | open_waits);
}

// An operation is visited once at most for each wait that was open when it came.
void followers_forget_wait(struct followers *followers, uint64_t bit, uint64_t number) {
    for (struct operation *operation = followers->newest; operation && operation->waits_opened >= number;
         operation = operation->older_follower) {
        operation->open_waits &= ~bit;
        if (!operation->open_waits)
            leave_followers(operation);
    }
}

void operation_free(struct operation *operation) {
    if (operation->open_waits)
        leave_followers(operation);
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
