// expect: error stream-race
// A graph is captured again with other buffers and applied by cudaGraphExecUpdate. Now its two branches share one.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *left = new_device(), *right = new_device(), *spare = new_device();
    cudaStream_t origin = new_stream(), side = new_stream();
    auto capture_step = [&](int *side_output) {
        return capture(origin, [&] {
            wait_for(side, origin);
            delay<<<1, 1, 0, origin>>>();
            fill<<<1, N, 0, origin>>>(left, 1);      // first
            fill<<<1, N, 0, side>>>(side_output, 2); // second
            wait_for(origin, side);
        });
    };
    cudaGraphExec_t exec = instantiate(capture_step(right));
    CHECK(cudaGraphLaunch(exec, origin));
    CHECK(cudaStreamSynchronize(origin));

    int *target = bug ? left : spare;
    cudaGraphExecUpdateResultInfo outcome;
    CHECK(cudaGraphExecUpdate(exec, capture_step(target), &outcome));
    CHECK(cudaGraphLaunch(exec, origin));
    return finish(device_holds(left, 1) && device_holds(target, 2));
}
