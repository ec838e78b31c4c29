// expect: error graph-relaunch
// The host updates a device graph without having waited for a kernel that launches it, which is undefined.
#include "device_graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv, count_run, launch_tail);
    int *counter = new_device(0, 1);
    cudaStream_t stream = new_stream();
    DeviceLaunch graphs = new_device_launch(counter, stream);
    cudaKernelNodeParams *count_ten = kernel_call(count_run, counter, 10);

    CHECK(cudaGraphLaunch(graphs.launcher, stream)); // first
    if (bug)
        outwait_gpu();
    else
        CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphExecKernelNodeSetParams(graphs.child, graphs.child_node, count_ten)); // second

    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphUpload(graphs.child, stream));
    CHECK(cudaGraphLaunch(graphs.launcher, stream));
    return finish(device_holds(counter, 11, 1));
}
