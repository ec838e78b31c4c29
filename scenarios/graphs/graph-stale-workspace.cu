// expect: error graph-stale-memory
// A workspace is freed and regrown after capture, so a replay writes to the old address, which has a new owner.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    keep_mapped(default_pool());
    int *workspace, *bystander;
    cudaStream_t stream = new_stream();
    auto step = [&] { fill<<<1, N, 0, stream>>>(workspace, 1); };
    CHECK(cudaMallocAsync(&workspace, BYTES, stream));
    cudaGraphExec_t exec = instantiate(capture(stream, step));
    CHECK(cudaGraphLaunch(exec, stream));
    CHECK(cudaStreamSynchronize(stream));

    CHECK(cudaFreeAsync(workspace, stream)); // first
    CHECK(cudaMallocAsync(&bystander, BYTES, stream));
    CHECK(cudaMallocAsync(&workspace, 2 * BYTES, stream));
    fill<<<1, N, 0, stream>>>(bystander, 9);
    if (!bug) {
        CHECK(cudaGraphExecDestroy(exec));
        exec = instantiate(capture(stream, step));
    }
    CHECK(cudaGraphLaunch(exec, stream)); // second
    return finish(device_holds(bystander, 9) && device_holds(workspace, 1));
}
