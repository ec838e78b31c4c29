// expect: warning stream-race
// options: --exact
// A kernel samples memory that is still being filled. No patch sees that, and its measured write to the same
// allocation must not pass for all that it does.
#include "indirect.h"

__global__ void sample(int *dst, cudaTextureObject_t texture) {
    dst[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, sample);
    int *input = new_device(0, 2 * N), *out = input + N;
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {input, cudaCreateChannelDesc<int>(), BYTES};
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(input, 7); // first
    if (!bug)
        wait_for(consumer, producer);
    sample<<<1, N, 0, consumer>>>(out, texture); // second
    return finish(device_holds(out, 7));
}
