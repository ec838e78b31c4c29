// Kernels that only a GPU can run. features_test.c states their bytes.
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>
#include <cuda/atomic>
#include <cuda_pipeline.h>
#include <mma.h>

#define KERNEL extern "C" __global__ void

__constant__ float weights[16];
__device__ int totals[64];
__managed__ int managed_flag;

KERNEL use_variables(float *out, const int *indices) {
    out[threadIdx.x] = weights[2 + threadIdx.x % 4] + totals[indices[0]];
    atomicAdd(&totals[8 + blockIdx.x], 1);
    managed_flag = 1;
}

KERNEL sine(double *values) {
    values[threadIdx.x] = sin(values[threadIdx.x]);
}

KERNEL pipelined_copy(const float4 *in, int n) {
    __shared__ float4 staged[64];
    int i = blockIdx.x * 64 + threadIdx.x;
    if (i < n)
        __pipeline_memcpy_async(&staged[threadIdx.x], &in[i], sizeof *in);
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

KERNEL zero_filled_copy(const char *in, int size) {
    __shared__ float4 staged[64];
    unsigned to = __cvta_generic_to_shared(&staged[threadIdx.x]);
    int present = min(max(size - 16 * (int)threadIdx.x, 0), 16);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in + 16 * threadIdx.x), "r"(present));
}

KERNEL bulk_copies(char *out, int *sums, const char *in, unsigned size) {
    __shared__ __align__(128) char staged[1024];
    __shared__ unsigned long long barrier;
    unsigned buffer = __cvta_generic_to_shared(staged), arrival = __cvta_generic_to_shared(&barrier);
    if (threadIdx.x != 0)
        return;
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(buffer),
        "l"(in + 1024 * blockIdx.x), "r"(size), "r"(arrival));
    for (int phase = 0; phase < 2; phase++)
        asm volatile(
            "{ .reg .pred done; WAIT: mbarrier.try_wait.parity.shared.b64 done, [%0], 0; @!done bra WAIT; }" ::"r"(
                arrival));
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(out + size * blockIdx.x),
                 "r"(buffer), "r"(size));
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], 64;" ::"l"(sums), "r"(buffer));
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}

KERNEL matrix_tiles(float *c, const half *a, const half *b) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 32, 8, 16, half, row_major> left;
    fragment<matrix_b, 32, 8, 16, half, col_major> right;
    fragment<accumulator, 32, 8, 16, float> sum;
    fill_fragment(sum, 0);
    load_matrix_sync(left, a + 32 * 64 * blockIdx.x, 64);
    load_matrix_sync(right, b, 128);
    mma_sync(sum, left, right, sum);
    store_matrix_sync(c + 32 * blockIdx.x, sum, 256, mem_col_major);
}

struct bulky {
    int *pointer;
    int padding[100];
};
KERNEL copy_bulky_struct(int *out) {
    bulky original{out}, copy = original;
    copy.pointer[0] = 1;
}

struct alignas(64) tensor_map {
    unsigned long long words[16];
};
KERNEL tensor_copy(const __grid_constant__ tensor_map map) {
    __shared__ __align__(128) char staged[1024];
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];" ::"l"(&map), "r"(0),
                 "r"((unsigned)__cvta_generic_to_shared(staged)));
}

KERNEL copy_through_table(const tensor_map *maps) {
    __shared__ __align__(128) char staged[1024];
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];" ::"l"(maps), "r"(0),
                 "r"((unsigned)__cvta_generic_to_shared(staged)));
}

KERNEL copy_surface(cudaSurfaceObject_t to, cudaSurfaceObject_t from) {
    surf1Dwrite(surf1Dread<int>(from, 4 * threadIdx.x), to, 4 * threadIdx.x);
}

KERNEL after_aligned_struct(int *first, const __grid_constant__ tensor_map map, int *last, void (*function)(int *)) {
    first[map.words[1]] = 1;
    function(last);
}

KERNEL sample_texture(float *out, cudaTextureObject_t texture) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}

KERNEL follow_table(int *out, int *const *table, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += table[i][threadIdx.x];
    out[threadIdx.x] = sum;
}

KERNEL publish_pointer(int **table, int *published) {
    table[0] = published;
}

KERNEL through_shared_pointer(int *hidden, int *plain) {
    __shared__ int *volatile pointer;
    if (threadIdx.x == 0)
        pointer = hidden;
    __syncthreads();
    pointer[threadIdx.x] = plain[0];
}

KERNEL call_pointer(void (*function)(int *), int *passed, int *kept) {
    function(passed);
    kept[0] = 1;
}

__device__ __noinline__ void clear_tree(int *nodes, int node, int count) {
    if (node >= count)
        return;
    clear_tree(nodes, 2 * node + 1, count);
    clear_tree(nodes, 2 * node + 2, count);
    nodes[node] = 0;
}
KERNEL recurse(int *nodes, int count) {
    clear_tree(nodes, 0, count);
}

KERNEL print_strings(const char *whole, const char *shown, const char *cut) {
    printf("%d %*.3f %%s %p %s %lld %c %.*s %s\n", 1, 2, 3.0, shown, whole, 4LL, 'x', 2, cut, "literal");
}

KERNEL harmless_calls(int *out, const int *printed, int n) {
    assert(n > 0);
    printf("%p\n", printed);
    free(malloc(n));
    out[threadIdx.x] = n;
}

__device__ __noinline__ void set(int *place) {
    *place = threadIdx.x;
}
KERNEL generic_addresses(int *out, int into_shared) {
    __shared__ int row[32];
    int local[4];
    set(&row[threadIdx.x]);
    set(&local[0]);
    set(into_shared ? &row[0] : &out[8]);
    out[local[0] + 100] = 0;
}

KERNEL spin_on_volatile(volatile int *flag, int *out) {
    while (!*flag) {
    }
    *out = 1;
}

KERNEL spin_on_acquire(int *flag, int *out) {
    while (!cuda::atomic_ref<int, cuda::thread_scope_device>(*flag).load(cuda::memory_order_acquire)) {
    }
    *out = 1;
}

KERNEL count_in_loop(int *counter, int n) {
    for (int i = 0; i < n; i++)
        atomicAdd(counter, i);
}

KERNEL tell_host(int *data, int *flag) {
    *data = 1;
    __threadfence_system();
    *flag = 1;
}

KERNEL wait_midway(int *out, const int *early, const int *late) {
    int first = early[threadIdx.x];
    cudaGridDependencySynchronize();
    out[threadIdx.x] = first + late[threadIdx.x];
}

KERNEL one_warp_waits(int *out, const int *in) {
    if (threadIdx.x >= 32) {
        asm volatile("bar.sync 1;" ::: "memory");
        out[threadIdx.x] = in[0];
    } else {
        cudaGridDependencySynchronize();
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    }
}

KERNEL tail_launch(cudaGraphExec_t graph) {
    cudaGraphLaunch(graph, cudaStreamGraphTailLaunch);
}

KERNEL delay_then_store(int *out) {
    for (long long start = clock64(); clock64() - start < 1000;) {
    }
    out[threadIdx.x] = 1;
}

KERNEL overflowing_index(char *bytes) {
    bytes[blockIdx.x * blockDim.x + threadIdx.x] = 0;
}

KERNEL huge_grid_stride(float *values, size_t n) {
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < n; i += (size_t)blockDim.x * gridDim.x)
        values[i] = 0;
}

KERNEL scatter_by_hash(int *out, const int *in) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[__brev(i * i) >> 8] = in[i + (__popc(i) > 40)];
}

__device__ void bump(int *counter) {
#line 1000
    atomicAdd(counter, 1);
}
KERNEL lines(int *counter, int *out, const int *in) {
    bump(counter);
#line 2000
    int value = __ldg(in);
    *out = value;
}

KERNEL share_first_lanes_pointer(int *first, int *others) {
    int *own = threadIdx.x ? others : first;
    ((int *)__shfl_sync(~0U, (size_t)own, 0))[threadIdx.x] = 0;
}

struct field_offsets {
    size_t bytes[4];
};
KERNEL offset_from_loaded(char **records, const int *fields, const __grid_constant__ field_offsets offsets) {
    records[0][offsets.bytes[fields[0]]] = 0;
}

KERNEL sum_three_members(float *out, const float4 *points) {
    out[threadIdx.x] = points[threadIdx.x].x + points[threadIdx.x].y + points[threadIdx.x].z;
}

__constant__ int front, back;

KERNEL choose_variable(int *out, int use_front) {
    out[threadIdx.x] = use_front ? 3 * front : back;
}

__device__ double low, high;
__device__ int gain;

KERNEL choose_in_memory(double *out, int level) {
    out[threadIdx.x] = level > 3 ? 2 * high : low + 1;
}

KERNEL choose_what_to_do(int *out, int doubles) {
    out[threadIdx.x] = doubles ? 2 * gain : gain + 1;
}

KERNEL synchronise_grid(int *values) {
    values[blockIdx.x] = 1;
    cooperative_groups::this_grid().sync();
    values[2 + blockIdx.x] = 2;
}

#if __CUDACC_VER_MAJOR__ >= 13
extern "C" __block_size__((32, 1, 1), (2, 1, 1)) __global__ void count_clusters(int *out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}
#endif
