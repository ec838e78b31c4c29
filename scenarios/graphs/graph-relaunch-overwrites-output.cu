// expect: error graph-relaunch
// A graph is launched again while another stream has yet to save the output of the previous launch.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *output = new_device(), *host = new_pinned();
    cudaStream_t compute = new_stream(), saver = new_stream();
    cudaGraphExec_t exec = instantiate(capture(compute, [&] { increment<<<1, N, 0, compute>>>(output); }));

    CHECK(cudaGraphLaunch(exec, compute));
    wait_for(saver, compute);
    delay<<<1, 1, 0, saver>>>();
    CHECK(cudaMemcpyAsync(host, output, BYTES, cudaMemcpyDeviceToHost, saver)); // first

    if (!bug)
        wait_for(compute, saver);
    CHECK(cudaGraphLaunch(exec, compute)); // second
    return finish(host_holds(host, 1));
}
