// expect: warning use-after-free
// A texture object is destroyed without a wait for the kernel that was handed it.
#include "graph.h"

__global__ void sample(int *dst, cudaTextureObject_t texture) {
    dst[threadIdx.x] = tex1Dfetch<int>(texture, threadIdx.x);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, sample);
    int *out = new_device();
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear.devPtr = new_device(7);
    resource.res.linear.desc = cudaCreateChannelDesc<int>();
    resource.res.linear.sizeInBytes = BYTES;
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    cudaStream_t stream = new_stream();

    sample<<<1, N, 0, stream>>>(out, texture); // first
    if (bug)
        outwait_gpu();
    else
        CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaDestroyTextureObject(texture)); // second
    return finish(device_holds(out, 7));
}
