// A kernel for each kind of instruction that the reader of cubins must tell apart. They are compiled, never run.
#define KERNEL extern "C" __global__ void

KERNEL plain_copy(float4 *out, const float4 *__restrict__ in, int n) {
    __shared__ float4 staged[64];
    for (int i = threadIdx.x; i < n; i += 64) {
        staged[i % 64] = in[i];
        __syncthreads();
        out[i] = staged[63 - i % 64];
    }
}
KERNEL plain_count(int *counter, double *sum) {
    atomicAdd(counter, 1);
    atomicAdd(sum, sin(sum[1]));
}
KERNEL plain_generic(int **table) {
    *table[0] = *table[1];
}

KERNEL signals_poll(volatile int *flag) {
    while (!*flag) {
    }
}
KERNEL signals_set(volatile int *flag) {
    *flag = 1;
}
KERNEL signals_acquire(int *out, const int *flag) {
    asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(*out) : "l"(flag));
}
KERNEL signals_fence(int *data, int *flag) {
    *data = 1;
    __threadfence();
    atomicExch(flag, 1);
}

KERNEL hidden_fetch(float *out, cudaTextureObject_t texture) {
    *out = tex1Dfetch<float>(texture, threadIdx.x);
}
KERNEL hidden_sample(float *out, cudaTextureObject_t texture) {
    *out = tex2D<float>(texture, out[1], out[2]);
}
KERNEL hidden_gather(float4 *out, cudaTextureObject_t texture) {
    *out = tex2Dgather<float4>(texture, out[1].x, out[1].y);
}
KERNEL hidden_gradient(float *out, cudaTextureObject_t texture, float2 slope) {
    *out = tex2DGrad<float>(texture, out[1], out[2], slope, slope);
}
KERNEL hidden_surface_read(int *out, cudaSurfaceObject_t surface) {
    *out = surf2Dread<int>(surface, 0, threadIdx.x);
}
KERNEL hidden_surface_write(cudaSurfaceObject_t surface) {
    surf2Dwrite(1, surface, 0, threadIdx.x);
}
KERNEL hidden_surface_add(cudaSurfaceObject_t surface) {
    asm volatile("sured.b.add.1d.u32.trap [%0, {%1}], %1;" ::"l"(surface), "r"(threadIdx.x));
}

#if __CUDA_ARCH__ >= 800
KERNEL plain_async_copy(const void *in, unsigned shared, unsigned count) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(in),
                 "r"(threadIdx.x < count ? 16 : 0));
}
KERNEL padded_async_copy(const void *in, unsigned shared, unsigned bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared), "l"(in), "r"(bytes));
}
#endif

#if __CUDA_ARCH__ >= 900
KERNEL hidden_bulk_load(const void *in, unsigned shared, unsigned barrier) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 64, [%2];" ::"r"(shared),
        "l"(in), "r"(barrier));
}
KERNEL hidden_bulk_store(void *out, unsigned shared) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 64;" ::"l"(out), "r"(shared));
}
KERNEL hidden_bulk_add(void *out, unsigned shared) {
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 64;" ::"l"(out), "r"(shared));
}
KERNEL hidden_tensor_load(const void *map, unsigned shared, unsigned barrier) {
    asm volatile(
        "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0}], [%2];" ::"r"(
            shared),
        "l"(map), "r"(barrier));
}
KERNEL hidden_tensor_store(const void *map, unsigned shared) {
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(map), "r"(shared));
}
KERNEL hidden_tensor_add(const void *map, unsigned shared) {
    asm volatile("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group [%0, {0}], [%1];" ::"l"(map),
                 "r"(shared));
}
#endif
