// expect: clean
// options: --exact
// ptx-report: ranges known for 4 of 4 kernels, no blind spots
// A graph is captured anew to update its executable, and each capture is destroyed at once. Its branches share a
// buffer.
#include <initializer_list>

#include "indirect.h"

int main(int argc, char **argv) {
    start(argc, argv, fill_at);
    int *buffer = new_device(0, 4 * N), *low = new_device(0, 1), *high = new_device(N, 1);
    cudaStream_t origin = new_stream(), side = new_stream();
    cudaGraphExec_t exec = nullptr;

    for (int *half : {buffer, buffer + 2 * N}) {
        cudaGraph_t graph = capture(origin, [&] {
            wait_for(side, origin);
            fill_at<<<1, N, 0, origin>>>(half, low, 7);
            fill_at<<<1, N, 0, side>>>(half, high, 7);
            wait_for(origin, side);
        });
        cudaGraphExecUpdateResultInfo result;
        if (exec)
            CHECK(cudaGraphExecUpdate(exec, graph, &result));
        else
            exec = instantiate(graph);
        CHECK(cudaGraphDestroy(graph));
        CHECK(cudaGraphLaunch(exec, origin));
    }
    CHECK(cudaGraphExecDestroy(exec));
    return finish(device_holds(buffer, 7, 4 * N));
}
