// expect: clean
// options: --codelet=*_job*
// Jobs wait for their own work only, while other work stays pending. The pattern also fits a kernel, which is no job.
#include "scenario.h"

__global__ void kernel_of_job(int *data) {
    data[threadIdx.x] += 1;
}

static __attribute__((noinline)) void run_job(int *data, cudaStream_t stream, int depth) {
    kernel_of_job<<<1, N, 0, stream>>>(data);
    if (depth > 0)
        run_job(data, stream, depth - 1);
    else
        CHECK(cudaStreamSynchronize(stream));
}

int main(int argc, char **argv) {
    start(argc, argv, kernel_of_job);
    int *left = new_device(), *right = new_device();
    cudaStream_t left_stream = new_stream(), right_stream = new_stream();
    delay<<<1, 1, 0, new_stream()>>>();
    Thread other([=] { run_job(left, left_stream, 3); });
    run_job(right, right_stream, 3);
    other.join();
    return finish(device_holds(left, 4) && device_holds(right, 4));
}
