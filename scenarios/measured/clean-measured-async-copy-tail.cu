// expect: clean
// allow: warning stream-race
// options: --exact
// requires: has_capability 8.0
// A copy reads part of a 16-byte block whose rest another stream writes. Patches see only whole blocks, so
// this must not become an error.
#include "indirect.h"

__global__ void stage(int *dst, const int *src, const int *offset, unsigned bytes) {
    __shared__ int4 staged;
    unsigned target = __cvta_generic_to_shared(&staged);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(src + *offset), "r"(bytes));
    asm volatile("cp.async.wait_all;" ::: "memory");
    *dst = staged.x + staged.y + staged.z + staged.w;
}

int main(int argc, char **argv) {
    start(argc, argv, stage);
    int *block = new_device(7, 4), *offset = new_device(0, 1), *out = new_device(0, 1);
    cudaStream_t writer = new_stream(), reader = new_stream();

    fill<<<1, 2, 0, writer>>>(block + 2, 1);
    stage<<<1, 1, 0, reader>>>(out, block, offset, 8);
    return finish(device_holds(out, 14, 1));
}
