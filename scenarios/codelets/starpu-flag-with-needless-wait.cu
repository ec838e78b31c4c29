// expect: note codelet-needless-sync
// report: advance
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.4
// flags: $(scenarios/codelets/starpu-flags.sh 1.4)
// A codelet has the asynchronous flag and waits all the same, which stalls its worker's pipeline.
#include "codelets/starpu_scenario.h"

static bool bug;

static void advance(void **buffers, void *) {
    cudaStream_t stream = starpu_cuda_get_local_stream();
    increment<<<1, N, 0, stream>>>(vector_in(buffers));
    if (bug)
        CHECK(cudaStreamSynchronize(stream)); // first
}

int main(int argc, char **argv) {
    bug = start_starpu(argc, argv);
    starpu_codelet codelet = new_codelet("advance", advance, STARPU_CUDA_ASYNC);
    return finish_starpu(chain_gives(4, 3, &codelet));
}
