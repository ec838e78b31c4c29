// Packed in every way that nvcc offers. The index tells which target's code was found.
__device__ int big_table[4096] = {7, 8, 9, 1234567};
__device__ int unrelated_counter;

__device__ __noinline__ int look_up() {
    return big_table[3];
}

extern "C" __global__ void mark_target(char *marks) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    marks[__CUDA_ARCH__ + 1] = look_up();
#elif defined(__CUDA_ARCH__)
    marks[__CUDA_ARCH__] = look_up();
#endif
}

extern "C" __global__ void unrelated_kernel() {
    unrelated_counter++;
}
