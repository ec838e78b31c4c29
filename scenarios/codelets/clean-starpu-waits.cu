// expect: clean
// variants: static
// requires: scenarios/codelets/starpu-flags.sh 1.4
// flags: $(scenarios/codelets/starpu-flags.sh 1.4)
// Synchronous codelets wait, for the worker's stream or for an event in their own, and take turns with a CPU worker.
#include "codelets/starpu_scenario.h"

static void on_worker_stream(void **buffers, void *) {
    cudaStream_t stream = starpu_cuda_get_local_stream();
    increment<<<1, N, 0, stream>>>(vector_in(buffers));
    CHECK(cudaStreamSynchronize(stream));
}

static void on_own_stream(void **buffers, void *) {
    static cudaStream_t own = new_stream();
    static cudaEvent_t done = new_event();
    slow_increment<<<1, N, 0, own>>>(vector_in(buffers));
    CHECK(cudaEventRecord(done, own));
    CHECK(cudaEventSynchronize(done));
}

static void on_cpu(void **buffers, void *) {
    for (int i = 0; i < N; i++)
        vector_in(buffers)[i]++;
}

int main(int argc, char **argv) {
    start_starpu(argc, argv, "1");
    starpu_codelet codelets[] = {new_codelet("on_worker_stream", on_worker_stream),
                                 new_codelet("on_own_stream", on_own_stream), new_codelet("on_cpu", nullptr)};
    codelets[2].cpu_funcs[0] = on_cpu;
    return finish_starpu(chain_gives(10, 9, codelets, 3));
}
