// exact streaming|launches: prints the microseconds that one launch takes, over a batch that ends with a wait.
#include <stdio.h>
#include <string.h>

#include <chrono>

__global__ void add(float *sum, const float *a, const float *b, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        sum[i] = a[i] + b[i];
}

static double time_batch(float *const *arrays, int count, int launches) {
    auto began = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++)
        add<<<(count + 255) / 256, 256>>>(arrays[0], arrays[1], arrays[2], count);
    cudaDeviceSynchronize();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began).count() / launches;
}

int main(int argc, char **argv) {
    bool streaming = argc > 1 && strcmp(argv[1], "streaming") == 0;
    int count = streaming ? 64 << 20 : 32, launches = streaming ? 20 : 5000;
    float *arrays[3];
    for (float *&array : arrays) {
        cudaMalloc(&array, count * sizeof(float));
        cudaMemset(array, 0, count * sizeof(float));
    }
    time_batch(arrays, count, launches / 10);
    printf("time: %.2f\n", time_batch(arrays, count, launches));
    return cudaGetLastError() != cudaSuccess;
}
