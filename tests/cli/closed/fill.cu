// Two kernels, of which FAKE_CUDA_KERNEL tells the stand-in driver which to name.
extern "C" __global__ void fill(int *out) {
    out[threadIdx.x] = 1;
}

extern "C" __global__ void ampere_sgemm_stand_in(int *out) {
    out[threadIdx.x] = 2;
}
