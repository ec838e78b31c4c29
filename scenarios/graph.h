// What the scenarios about graphs and stream-ordered memory share.
#pragma once

#include "scenario.h"

inline cudaGraph_t new_graph() {
    cudaGraph_t graph;
    CHECK(cudaGraphCreate(&graph, 0));
    return graph;
}

template <class Work> cudaGraph_t capture(cudaStream_t origin, Work work) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    work();
    CHECK(cudaStreamEndCapture(origin, &graph));
    return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0) {
    cudaGraphExec_t exec;
    CHECK(cudaGraphInstantiateWithFlags(&exec, graph, flags));
    return exec;
}

// The parameters of a node that runs one block of N threads. They are never freed, so a call can use them in place.
template <class... Parameter, class... Argument>
cudaKernelNodeParams *kernel_call(void (*kernel)(Parameter...), Argument... arguments) {
    void **pointers = new void *[sizeof...(arguments) + 1] { (void *)new Parameter(arguments)... };
    return new cudaKernelNodeParams{(void *)kernel, dim3(1), dim3(N), 0, pointers, nullptr};
}

// A root that holds back whatever depends on it.
inline cudaGraphNode_t add_delay(cudaGraph_t graph) {
    cudaGraphNode_t node;
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, kernel_call(delay)));
    return node;
}

// With its memory kept mapped, an access outside an allocation's life gives wrong values instead of a fault.
inline void keep_mapped(cudaMemPool_t pool) {
    unsigned long long everything = ~0ull;
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
}

inline cudaMemPool_t default_pool() {
    cudaMemPool_t pool;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    return pool;
}

inline cudaMemAllocNodeParams graph_allocation() {
    cudaMemAllocNodeParams allocation = {};
    allocation.poolProps.allocType = cudaMemAllocationTypePinned;
    allocation.poolProps.location.type = cudaMemLocationTypeDevice;
    allocation.bytesize = BYTES;
    return allocation;
}

// Keeps a bug harmless: short work is long over after this, yet the program has learnt nothing of it.
inline void outwait_gpu() {
    sleep_ms(1000);
}
