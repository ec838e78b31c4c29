// The kernel of app.c's PTX, to be built as machine code alone.
extern "C" __global__ void fill(unsigned *out) {
    out[threadIdx.x] = threadIdx.x;
}
