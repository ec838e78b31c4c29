// expect: error graph-stale-memory
// options: --exact
// A graph's kernel writes somewhere in a workspace that has been freed since the capture.
#include "indirect.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv, fill_at);
    keep_mapped(default_pool());
    int *workspace, *bystander, *offset = new_device(0, 1);
    cudaStream_t stream = new_stream();
    CHECK(cudaMallocAsync(&workspace, BYTES, stream));
    cudaGraphExec_t exec = instantiate(capture(stream, [&] { fill_at<<<1, N, 0, stream>>>(workspace, offset, 1); }));

    if (bug)
        CHECK(cudaFreeAsync(workspace, stream)); // first
    CHECK(cudaMallocAsync(&bystander, BYTES, stream));
    fill<<<1, N, 0, stream>>>(bystander, 9);
    CHECK(cudaGraphLaunch(exec, stream)); // second
    return finish(device_holds(bystander, 9));
}
