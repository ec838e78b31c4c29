// expect: error stream-race
// A stencil runs while its halo row is being uploaded. Only the interior rows may overlap the exchange.
#include "scenario.h"

__global__ void sum_neighbours(int *out, const int *grid, int first_row, int width) {
    int i = (first_row + blockIdx.x) * width + threadIdx.x;
    out[i] = grid[i - width] + grid[i + width];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, sum_neighbours);
    const int ROWS = 8; // between two halo rows
    int *halo = new_pinned(1), *grid = new_device(1, (ROWS + 2) * N), *out = new_device(0, (ROWS + 2) * N);
    cudaStream_t exchange = new_stream(), compute = new_stream();
    CHECK(cudaMemsetAsync(grid, 0, BYTES, exchange));
    CHECK(cudaStreamSynchronize(exchange));

    delay<<<1, 1, 0, exchange>>>();
    CHECK(cudaMemcpyAsync(grid, halo, BYTES, cudaMemcpyHostToDevice, exchange)); // first
    int first_row = bug ? 1 : 2;
    sum_neighbours<<<ROWS + 1 - first_row, N, 0, compute>>>(out, grid, first_row, N); // second
    if (!bug)
        sum_neighbours<<<1, N, 0, exchange>>>(out, grid, 1, N);
    return finish(device_holds(out + N, 2, ROWS * N));
}
