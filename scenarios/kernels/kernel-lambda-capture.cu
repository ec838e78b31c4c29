// expect: error stream-race
// flags: --extended-lambda
// A kernel writes through a pointer that its lambda captured, and the download does not wait for it.
#include "scenario.h"

template <class Body> __global__ void for_each(int count, Body body) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        body(i);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *input = new_device(3), *output = new_device(), *host = new_pinned(), bias = 4;
    cudaStream_t compute = new_stream(), download = new_stream();
    auto add_bias = [=] __device__(int i) { output[i] = input[i] + bias; };
    for_each<<<1, 1>>>(0, add_bias); // loads the kernel
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, compute>>>();
    for_each<<<2, N / 2, 0, compute>>>(N, add_bias); // first
    if (!bug)
        wait_for(download, compute);
    CHECK(cudaMemcpyAsync(host, output, BYTES, cudaMemcpyDeviceToHost, download)); // second
    return finish(host_holds(host, 7));
}
