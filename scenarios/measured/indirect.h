// Kernels whose ranges no reading of their code can give, since they come from memory.
#pragma once

#include "graph.h"

__global__ void gather(int *dst, const int *table, const int *indices) {
    dst[threadIdx.x] = table[indices[threadIdx.x]];
}

__global__ void fill_at(int *base, const int *offset, int value) {
    base[*offset + threadIdx.x] = value;
}

template <class T> T *new_device_copy(const T *host, size_t count) {
    T *device;
    CHECK(cudaMalloc(&device, count * sizeof(T)));
    CHECK(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    return device;
}
