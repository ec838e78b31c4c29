// Kernels that the model's tests launch both as PTX and as machine code, mostly with one block of 64 threads.
#define KERNEL extern "C" __global__ void

__constant__ int gains[64];
__device__ int totals[64];

// These two do what their namesakes in support/random_program.h do.
KERNEL spread(unsigned char *bytes) {
    if (threadIdx.x < 3)
        bytes[4 + 2 * threadIdx.x] = bytes[threadIdx.x];
}

KERNEL tally(unsigned *sum) {
    if (threadIdx.x < 3)
        asm volatile("red.global.add.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(sum)), "r"(threadIdx.x));
}

// All the others take two words, and some ignore one.
KERNEL fill(int *out, int *) {
    out[threadIdx.x] = 1;
}

KERNEL fill_next(int *before, int *) {
    before[64 + threadIdx.x] = 1;
}

KERNEL copy(int *out, int *in) {
    out[threadIdx.x] = in[threadIdx.x];
}

KERNEL copy_after_wait(int *out, int *in) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
    out[threadIdx.x] = in[threadIdx.x];
}

KERNEL scatter(int *out, int *places) {
    out[places[threadIdx.x]] = 1;
}

// Each of `count` pointers leads to 64 words.
KERNEL fill_each(int **table, unsigned long count) {
    for (unsigned long i = 0; i < count; i++)
        table[i][threadIdx.x] = 1;
}

KERNEL fill_by_thread(int **table, int *) {
    *table[threadIdx.x] = 1;
}

struct alignas(16) ends {
    int *out, *in;
};

KERNEL copy_between(ends **outer, int *) {
    ends both = **outer;
    both.out[threadIdx.x] = both.in[threadIdx.x];
}

KERNEL scatter_through(int **table, int *places) {
    table[0][places[threadIdx.x]] = 1;
}

KERNEL redirect_and_fill(int **table, int *target) {
    if (!threadIdx.x)
        table[0] = target;
    __syncthreads();
    table[0][threadIdx.x] = 1;
}

KERNEL count_in_block(int *sum, int *) {
    atomicAdd_block(sum, threadIdx.x);
}

KERNEL count_in_device(int *sum, int *) {
    atomicAdd(sum, threadIdx.x);
}

KERNEL count_in_system(int *sum, int *) {
    atomicAdd_system(sum, threadIdx.x);
}

// The last to take a ticket adds up what the others left, and nobody waits.
KERNEL reduce_in_one_pass(int *partials, unsigned *ticket) {
    partials[threadIdx.x] = 1;
    __threadfence();
    if (atomicInc(ticket, 63) == 63)
        for (unsigned i = 1; i < blockDim.x; i++)
            partials[0] += ((volatile int *)partials)[i];
}

KERNEL fill_and_raise(int *out, volatile int *flag) {
    out[threadIdx.x] = 1;
    __threadfence();
    *flag = 1;
}

KERNEL await_and_fill(int *out, volatile int *flag) {
    while (!*flag) {
    }
    __threadfence();
    out[threadIdx.x] = 2;
}

KERNEL await_together_and_fill(int *out, volatile int *flag) {
    __shared__ volatile int seen;
    do {
        __syncthreads();
        if (!threadIdx.x)
            seen = *flag;
        __syncthreads();
    } while (!seen);
    out[threadIdx.x] = 2;
}

KERNEL await_flag(volatile int *flag, int *) {
    while (!*flag) {
    }
}

KERNEL raise_flag(volatile int *flag, int *) {
    __threadfence_system();
    *flag = 1;
}

KERNEL read_gains(int *out, int *) {
    out[threadIdx.x] = gains[threadIdx.x];
}

KERNEL write_totals(int *, int *) {
    totals[threadIdx.x] = 1;
}

KERNEL wander(int *out, unsigned long rounds) {
    unsigned place = threadIdx.x;
    for (unsigned long i = 0; i < rounds; i++)
        place = place * place + 12345 ^ place >> 7;
    out[place % 64] = 1;
}
