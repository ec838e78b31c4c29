// expect: error codelet-unsynchronized
// report: advance
// report: time step
// report: STARPU_CUDA_ASYNC
// report: cudaStreamSynchronize
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.4
// flags: $(scenarios/codelets/starpu-flags.sh 1.4)
// STARPU_CUDA_ASYNC is taken for a build option. It is a flag's value and always defined, so the wait is never
// compiled, and the codelet never gets the flag.
#include "codelets/starpu_scenario.h"

static void advance(void **buffers, void *) {
    slow_increment<<<1, N, 0, starpu_cuda_get_local_stream()>>>(vector_in(buffers)); // first
#ifndef STARPU_CUDA_ASYNC
    CHECK(cudaStreamSynchronize(starpu_cuda_get_local_stream()));
#endif
}

int main(int argc, char **argv) {
    bool bug = start_starpu(argc, argv);
    starpu_codelet codelet = new_codelet("advance", advance, bug ? 0 : STARPU_CUDA_ASYNC);
    return finish_starpu(chain_gives(2, 1, &codelet));
}
