// expect: clean
// Two unordered streams get the same base pointer, and a scalar offset keeps each to its own half.
#include "scenario.h"

__global__ void fill_at(int *base, int offset, int value) {
    base[offset + threadIdx.x] = value;
}

int main(int argc, char **argv) {
    start(argc, argv, fill_at);
    int *data = new_device(0, 2 * N);
    cudaStream_t lower = new_stream(), upper = new_stream();

    delay<<<1, 1, 0, lower>>>();
    fill_at<<<1, N, 0, lower>>>(data, 0, 1);
    fill_at<<<1, N, 0, upper>>>(data, N, 2);
    return finish(device_holds(data, 1) && device_holds(data + N, 2));
}
