// What the scenarios about libraries share. Each runs its call once beforehand, since loading a library's kernel can
// stall the host and so hide the bug.
#pragma once

#include "scenario.h"

template <class T> __global__ void fill_all(T *data, int count, float value) {
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        data[i] = value;
}

// Synchronises the device, so it belongs before the work that is meant to race.
template <class T = float> T *new_filled(int count, float value = 0) {
    T *data;
    CHECK(cudaMalloc(&data, count * sizeof(T)));
    fill_all<<<1, N>>>(data, count, value);
    CHECK(cudaDeviceSynchronize());
    return data;
}

template <class T> float element_of(const T *data, int index) {
    T value;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&value, data + index, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}

const float ONE = 1, ZERO = 0;
