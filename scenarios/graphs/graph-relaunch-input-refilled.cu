// expect: error graph-relaunch
// A graph is launched again while another stream is still refilling its input.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *next_batch = new_pinned(2), *input = new_device(1), *output = new_device();
    cudaStream_t compute = new_stream(), loader = new_stream();
    cudaGraphExec_t exec = instantiate(capture(compute, [&] { copy<<<1, N, 0, compute>>>(output, input); }));

    CHECK(cudaGraphLaunch(exec, compute));
    wait_for(loader, compute);
    delay<<<1, 1, 0, loader>>>();
    CHECK(cudaMemcpyAsync(input, next_batch, BYTES, cudaMemcpyHostToDevice, loader)); // first

    if (!bug)
        wait_for(compute, loader);
    CHECK(cudaGraphLaunch(exec, compute)); // second
    return finish(device_holds(output, 2));
}
