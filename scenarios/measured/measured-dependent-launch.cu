// expect: error stream-race
// options: --exact
// requires: has_capability 9.0
// A dependent launch gathers from its predecessor's output with no wait. The bytes are measured; the wait is not.
#include "indirect.h"

__global__ void produce(int *dst) {
    cudaTriggerProgrammaticLaunchCompletion();
    spin_ms(20);
    dst[threadIdx.x] = 7;
}

__global__ void wait_then_gather(int *dst, const int *table, const int *indices) {
    cudaGridDependencySynchronize();
    dst[threadIdx.x] = table[indices[threadIdx.x]];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, produce, gather, wait_then_gather);
    int *table = new_device(), *indices = new_device(5), *out = new_device();
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, N, 0, new_stream(), &overlap, 1};

    produce<<<1, N, 0, config.stream>>>(table);                                               // first
    CHECK(cudaLaunchKernelEx(&config, bug ? gather : wait_then_gather, out, table, indices)); // second
    return finish(device_holds(out, 7));
}
