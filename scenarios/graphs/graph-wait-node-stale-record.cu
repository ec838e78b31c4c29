// expect: error stream-race
// An event wait node takes the record that is current at the launch, and that one is older than the upload.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *data = new_device(), *out = new_device();
    cudaStream_t upload = new_stream(), compute = new_stream();
    cudaEvent_t uploaded = new_event();
    CHECK(cudaEventRecord(uploaded, upload));
    cudaGraphExec_t exec = instantiate(capture(compute, [&] {
        CHECK(cudaStreamWaitEvent(compute, uploaded, cudaEventWaitExternal));
        copy<<<1, N, 0, compute>>>(out, data); // second
    }));

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(data, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        CHECK(cudaEventRecord(uploaded, upload));
    CHECK(cudaGraphLaunch(exec, compute));
    return finish(device_holds(out, 7));
}
