// expect: clean
// A graph allocates its output and is launched again with no free, which AutoFreeOnLaunch makes legal.
#include "graph.h"

int main(int argc, char **argv) {
    start(argc, argv);
    int *steps = new_device(), *saved = new_device(), *output;
    cudaStream_t compute = new_stream(), saver = new_stream();
    cudaGraph_t graph = capture(compute, [&] {
        CHECK(cudaMallocAsync(&output, BYTES, compute));
        increment<<<1, N, 0, compute>>>(steps);
        copy<<<1, N, 0, compute>>>(output, steps);
    });
    cudaGraphExec_t exec = instantiate(graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);

    for (int launch = 0; launch < 3; launch++) {
        CHECK(cudaGraphLaunch(exec, compute));
        wait_for(saver, compute);
        copy<<<1, N, 0, saver>>>(saved, output);
        wait_for(compute, saver);
    }
    CHECK(cudaFreeAsync(output, compute));
    return finish(device_holds(saved, 3));
}
