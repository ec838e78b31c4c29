// expect: clean
// One executable graph is launched on two unordered streams. CUDA orders its launches with each other.
#include "graph.h"

int main(int argc, char **argv) {
    start(argc, argv);
    int *data = new_device();
    cudaStream_t streams[2] = {new_stream(), new_stream()};
    cudaGraphExec_t exec = instantiate(capture(streams[0], [&] { increment<<<1, N, 0, streams[0]>>>(data); }));

    delay<<<1, 1, 0, streams[0]>>>();
    for (int launch = 0; launch < 4; launch++)
        CHECK(cudaGraphLaunch(exec, streams[launch % 2]));
    return finish(device_holds(data, 4));
}
