// expect: error graph-relaunch
// A graph that allocates its output is launched again before that is freed. The launch fails, and nobody checks.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *steps = new_device(), *output;
    cudaStream_t stream = new_stream();
    cudaGraphExec_t exec = instantiate(capture(stream, [&] {
        CHECK(cudaMallocAsync(&output, BYTES, stream));
        increment<<<1, N, 0, stream>>>(steps);
        copy<<<1, N, 0, stream>>>(output, steps);
    }));

    CHECK(cudaGraphLaunch(exec, stream));
    if (!bug)
        CHECK(cudaFreeAsync(output, stream));
    cudaGraphLaunch(exec, stream); // first
    cudaGetLastError();
    return finish(device_holds(steps, 2));
}
