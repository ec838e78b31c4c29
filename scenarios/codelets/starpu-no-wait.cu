// expect: error codelet-unsynchronized
// report: advance
// report: time step
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.4
// flags: $(scenarios/codelets/starpu-flags.sh 1.4)
// A codelet launches on its worker's stream and returns at once. StarPU's assertion then ends the program.
#include "codelets/starpu_scenario.h"

static bool bug;

static void advance(void **buffers, void *) {
    cudaStream_t stream = starpu_cuda_get_local_stream();
    slow_increment<<<1, N, 0, stream>>>(vector_in(buffers)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
}

int main(int argc, char **argv) {
    bug = start_starpu(argc, argv);
    starpu_codelet codelet = new_codelet("advance", advance);
    return finish_starpu(chain_gives(2, 1, &codelet));
}
