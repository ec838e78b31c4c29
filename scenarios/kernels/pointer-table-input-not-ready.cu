// expect: error stream-race
// report: argument 2
// A kernel reaches its inputs through a table of pointers in device memory while another stream still fills one.
#include "scenario.h"

__global__ void sum_columns(int *dst, int *const *table, int count) {
    int sum = 0;
    for (int column = 0; column < count; column++)
        sum += table[column][threadIdx.x];
    dst[threadIdx.x] = sum;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, sum_columns);
    int *columns[2] = {new_device(1), new_device()}, *out = new_device(), **table;
    CHECK(cudaMalloc(&table, sizeof columns));
    CHECK(cudaMemcpy(table, columns, sizeof columns, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    fill<<<1, N, 0, producer>>>(columns[1], 2); // first
    if (!bug)
        wait_for(consumer, producer);
    sum_columns<<<1, N, 0, consumer>>>(out, table, 2); // second
    return finish(device_holds(out, 3));
}
