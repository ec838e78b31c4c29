// expect: clean
// report: a pointer loaded from memory (1 time)
// A table first points at a buffer that another stream goes on filling. A second upload, and then a kernel, point it
// elsewhere before it is used. What the kernel left there is not known, so that use is a blind spot.
#include "scenario.h"

__global__ void copy_through(int *dst, int *const *source) {
    dst[threadIdx.x] = (*source)[threadIdx.x];
}

__global__ void publish(int **table, int *pointer) {
    *table = pointer;
}

int main(int argc, char **argv) {
    start(argc, argv, copy_through, publish);
    int *busy = new_device(), *ready = new_device(5), *out = new_device(), **table = (int **)new_device();
    int **staged = (int **)new_pinned();
    staged[0] = busy;
    staged[1] = ready;
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(busy, 7);
    CHECK(cudaMemcpyAsync(table, &staged[0], sizeof *table, cudaMemcpyHostToDevice, consumer));
    CHECK(cudaMemcpyAsync(table, &staged[1], sizeof *table, cudaMemcpyHostToDevice, consumer));
    copy_through<<<1, N, 0, consumer>>>(out, table);
    CHECK(cudaMemcpyAsync(table, &staged[0], sizeof *table, cudaMemcpyHostToDevice, consumer));
    publish<<<1, 1, 0, consumer>>>(table, ready);
    copy_through<<<1, N, 0, consumer>>>(out, table);
    fill<<<1, N, 0, producer>>>(busy, 8);
    return finish(device_holds(out, 5));
}
