// expect: clean
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.4
// flags: $(scenarios/codelets/starpu-flags.sh 1.4)
// Asynchronous codelets return with work pending, in the worker's stream or joined into it. StarPU polls for the end.
#include "codelets/starpu_scenario.h"

static void on_worker_stream(void **buffers, void *) {
    slow_increment<<<1, N, 0, starpu_cuda_get_local_stream()>>>(vector_in(buffers));
}

static void forks_and_joins(void **buffers, void *) {
    static cudaStream_t own = new_stream();
    wait_for(own, starpu_cuda_get_local_stream());
    slow_increment<<<1, N, 0, own>>>(vector_in(buffers));
    wait_for(starpu_cuda_get_local_stream(), own);
}

int main(int argc, char **argv) {
    start_starpu(argc, argv);
    starpu_codelet codelets[] = {new_codelet("on_worker_stream", on_worker_stream, STARPU_CUDA_ASYNC),
                                 new_codelet("forks_and_joins", forks_and_joins, STARPU_CUDA_ASYNC)};
    return finish_starpu(chain_gives(7, 6, codelets, 2));
}
