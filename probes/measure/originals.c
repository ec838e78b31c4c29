#include "measure/originals.h"

#include <pthread.h>

#include "base/array.h"
#include "measure/library.h"

static ARRAY(struct original {
    CUgraphExec exec;
    CUgraph graph;
    bool spared;
}) originals;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Returns a spared graph that no executable needs any more, or NULL.
static CUgraph forget(CUgraphExec exec) {
    CUgraph unneeded = NULL;
    for (size_t i = originals.count; i-- > 0;) {
        if (originals.items[i].exec == exec) {
            unneeded = originals.items[i].spared ? originals.items[i].graph : NULL;
            ARRAY_SWAP_OUT(originals, i);
        }
    }
    ARRAY_EACH (other, originals)
        if (other->graph == unneeded)
            return NULL;
    return unneeded;
}

// An earlier executable with this handle went with its context, and its graph may have gone too.
void originals_note(CUgraphExec exec, CUgraph graph) {
    pthread_mutex_lock(&lock);
    forget(exec);
    ARRAY_PUSH(originals, (struct original){exec, graph, false});
    pthread_mutex_unlock(&lock);
}

void originals_keep_alive(CUgraph *graph) {
    CUgraph stand_in;
    bool needed = false;
    if (cuda.create_graph(&stand_in, 0) != CUDA_SUCCESS)
        return;
    pthread_mutex_lock(&lock);
    ARRAY_EACH (original, originals)
        if (original->graph == *graph)
            needed = original->spared = true;
    pthread_mutex_unlock(&lock);
    if (needed)
        *graph = stand_in;
    else
        cuda.destroy_graph(stand_in);
}

void originals_release(CUgraphExec exec) {
    pthread_mutex_lock(&lock);
    CUgraph unneeded = forget(exec);
    pthread_mutex_unlock(&lock);
    if (unneeded)
        cuda.destroy_graph(unneeded);
}
