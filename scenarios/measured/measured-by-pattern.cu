// expect: error stream-race
// options: --exact=gath?r
// ptx-report: ranges known for 2 of 3 kernels
// Only the kernel that the pattern names is measured. It reads a table that is still being uploaded.
#include "indirect.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv, gather, fill_at);
    int *host = new_pinned(7), *table = new_device(), *indices = new_device(), *out = new_device();
    int *offset = new_device(0, 1);
    cudaStream_t upload = new_stream(), compute = new_stream();

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(table, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        wait_for(compute, upload);
    fill_at<<<1, N, 0, compute>>>(indices, offset, 5);
    gather<<<1, N, 0, compute>>>(out, table, indices); // second
    return finish(device_holds(out, 7));
}
