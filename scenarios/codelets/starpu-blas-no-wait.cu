// expect: error codelet-unsynchronized
// report: advance
// report: time step
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.4
// flags: $(scenarios/codelets/starpu-flags.sh 1.4) -lcublas
// A codelet takes a cuBLAS call for synchronous. It only queues a kernel on the worker's stream.
#include <cublas_v2.h>

#include "codelets/starpu_scenario.h"
#include <starpu_cublas_v2.h>

static bool bug;

static void advance(void **buffers, void *) {
    const float factor = 3;
    CHECK(cublasSscal(starpu_cublas_get_local_handle(), N, &factor, vector_in<float>(buffers), 1)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(starpu_cuda_get_local_stream()));
}

int main(int argc, char **argv) {
    bug = start_starpu(argc, argv);
    starpu_cublas_init();
    starpu_codelet codelet = new_codelet("advance", advance);
    bool ok = chain_gives(3.0f, 1, &codelet);
    starpu_cublas_shutdown();
    return finish_starpu(ok);
}
