// What the compiled programs share, beyond the scenarios' helpers.
#pragma once

#include <math.h>

#include "scenario.h"

// Element i is value(i). It synchronises the device, so it belongs before the streams' work.
template <class T, class Value> T *device_array(int count, Value value) {
    T *device, *host = new T[count];
    for (int i = 0; i < count; i++)
        host[i] = value(i);
    CHECK(cudaMalloc(&device, count * sizeof(T)));
    CHECK(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    delete[] host;
    return device;
}

template <class T> T *device_zeros(size_t count) {
    return device_array<T>(count ? count : 1, [](int) { return T(); });
}

// Downloads in `stream`, so only what that stream has waited for is sure to be there, and prints the result line.
template <class T, class Value>
int finish(cudaStream_t stream, const T *device, int count, Value expected, double tolerance = 1e-3) {
    T *host;
    CHECK(cudaMallocHost(&host, count * sizeof(T)));
    CHECK(cudaMemcpyAsync(host, device, count * sizeof(T), cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    bool ok = true;
    double digest = 0;
    for (int i = 0; i < count; i++) {
        ok &= fabs((double)host[i] - expected(i)) <= tolerance * (1 + fabs((double)expected(i)));
        digest += fabs((double)host[i]);
    }
    CHECK(cudaDeviceSynchronize());
    printf("result: %s %.4g\n", ok ? "ok" : "wrong", digest);
    return 0;
}
