// expect: clean
// Two streams upload, update and download column tiles of one matrix, whose address spans overlap but share no byte.
#include "scenario.h"

__global__ void negate_tile(int *tile, int stride) {
    tile[blockIdx.x * stride + threadIdx.x] *= -1;
}

int main(int argc, char **argv) {
    start(argc, argv, negate_tile);
    const int ROWS = 16, COLUMNS = N / 2, PITCH = BYTES, WIDTH = COLUMNS * sizeof(int);
    int *matrix = new_device(0, ROWS * N), *host = new_pinned(7, ROWS * N);

    for (int column = 0; column < N; column += COLUMNS) {
        cudaStream_t stream = new_stream();
        int *tile = matrix + column, *host_tile = host + column;
        CHECK(cudaMemcpy2DAsync(tile, PITCH, host_tile, PITCH, WIDTH, ROWS, cudaMemcpyHostToDevice, stream));
        delay<<<1, 1, 0, stream>>>();
        negate_tile<<<ROWS, COLUMNS, 0, stream>>>(tile, N);
        CHECK(cudaMemcpy2DAsync(host_tile, PITCH, tile, PITCH, WIDTH, ROWS, cudaMemcpyDeviceToHost, stream));
    }
    return finish(host_holds(host, -7, ROWS * N));
}
