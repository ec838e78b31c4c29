// expect: error graph-relaunch
// The host launches a device graph without having waited for a kernel that launches it too, which is undefined.
#include "device_graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv, count_run, launch_tail);
    int *counter = new_device(0, 1);
    cudaStream_t stream = new_stream(), other = new_stream();
    DeviceLaunch graphs = new_device_launch(counter, stream);

    CHECK(cudaGraphLaunch(graphs.launcher, stream)); // first
    if (bug)
        outwait_gpu();
    else
        CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphLaunch(graphs.child, other)); // second
    return finish(device_holds(counter, 2, 1));
}
