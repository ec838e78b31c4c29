// expect: clean
// report: no blind spots
// A texture shows the first half of an allocation, while another stream writes the second.
#include "scenario.h"

__global__ void sample(int *dst, cudaTextureObject_t texture) {
    dst[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x);
}

int main(int argc, char **argv) {
    start(argc, argv, sample);
    int *halves = new_device(7, 2 * N), *out = new_device();
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {halves, cudaCreateChannelDesc<int>(), BYTES};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));

    sample<<<1, N, 0, new_stream()>>>(out, texture);
    CHECK(cudaMemsetAsync(halves + N, 0, BYTES, new_stream()));
    return finish(device_holds(out, 7));
}
