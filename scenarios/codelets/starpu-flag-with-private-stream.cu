// expect: error codelet-unsynchronized
// report: advance
// report: time step
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.4
// flags: $(scenarios/codelets/starpu-flags.sh 1.4)
// An asynchronous codelet works on a stream of its own. StarPU waits only for the worker's, and fetches too early.
#include "codelets/starpu_scenario.h"

static bool bug;

static void advance(void **buffers, void *) {
    cudaStream_t own = new_stream();
    slow_increment<<<1, N, 0, own>>>(vector_in(buffers)); // first
    if (!bug)
        wait_for(starpu_cuda_get_local_stream(), own);
}

int main(int argc, char **argv) {
    bug = start_starpu(argc, argv);
    starpu_codelet codelet = new_codelet("advance", advance, STARPU_CUDA_ASYNC);
    bool ok = chain_gives(2, 1, &codelet);
    CHECK(cudaDeviceSynchronize()); // the stray kernel must not outlive StarPU's memory
    return finish_starpu(ok);
}
