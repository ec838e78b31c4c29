// expect: error stream-race
// requires: has_capability 9.0
// A programmatic dependent launch drops the order within one stream, and the consumer omits the device-side wait.
#include "scenario.h"

__global__ void produce(int *dst) {
    cudaTriggerProgrammaticLaunchCompletion();
    spin_ms(20);
    dst[threadIdx.x] = 7;
}

__global__ void copy_after_wait(int *dst, const int *src) {
    cudaGridDependencySynchronize();
    dst[threadIdx.x] = src[threadIdx.x];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, produce, copy_after_wait);
    int *data = new_device(), *out = new_device();
    cudaStream_t stream = new_stream();
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {dim3(1), dim3(N), 0, stream, &overlap, 1};

    produce<<<1, N, 0, stream>>>(data);                                          // first
    CHECK(cudaLaunchKernelEx(&config, bug ? copy : copy_after_wait, out, data)); // second
    return finish(device_holds(out, 7));
}
