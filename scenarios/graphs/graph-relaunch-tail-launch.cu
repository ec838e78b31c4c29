// expect: warning graph-relaunch
// requires: has_toolkit 13.0
// A graph whose kernel tail-launches a device graph is launched ten times with no wait. That is legal, yet it hung on
// driver 530. The toolkit required here does not run on so old a driver.
#include "device_graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv, count_run, launch_tail);
    int *counter = new_device(0, 1);
    cudaStream_t stream = new_stream();
    DeviceLaunch graphs = new_device_launch(counter, stream);

    for (int launch = 0; launch < 10; launch++) {
        CHECK(cudaGraphLaunch(graphs.launcher, stream)); // first
        if (!bug)
            CHECK(cudaStreamSynchronize(stream));
    }
    return finish(device_holds(counter, 10, 1));
}
