// expect: error use-after-free
// flags: -lcuda
// Memory is unmapped without a wait for the kernel that reads it. Unlike cudaFree, cuMemUnmap is not known to wait.
#include "graph.h"
#include "virtual_memory.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *out = new_device();
    Mapping mapping = new_mapping();
    cudaStream_t stream = new_stream();
    CHECK(cuMemsetD32Async(mapping.address, 7, N, stream));
    CHECK(cudaStreamSynchronize(stream));

    copy<<<1, N, 0, stream>>>(out, (int *)mapping.address); // first
    if (bug)
        outwait_gpu();
    else
        CHECK(cudaStreamSynchronize(stream));
    CHECK(cuMemUnmap(mapping.address, mapping.size)); // second
    return finish(device_holds(out, 7));
}
