// expect: error use-after-free
// Memory from the program's own pool is read by a kernel that is queued behind its free.
#include "graph.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool;
    CHECK(cudaMemPoolCreate(&pool, &properties));
    keep_mapped(pool);
    int *out = new_device(), *buffer;
    cudaStream_t stream = new_stream();

    CHECK(cudaMallocFromPoolAsync(&buffer, BYTES, pool, stream));
    fill<<<1, N, 0, stream>>>(buffer, 7);
    if (bug)
        CHECK(cudaFreeAsync(buffer, stream)); // first
    copy<<<1, N, 0, stream>>>(out, buffer);   // second
    if (!bug)
        CHECK(cudaFreeAsync(buffer, stream));
    return finish(device_holds(out, 7));
}
