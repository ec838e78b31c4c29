// expect: error stream-race
// One stream clears the left tile of a pitched matrix, one column too wide, while another uploads the right tile.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int ROWS = 8;
    int *host = new_pinned(7, ROWS * N), *matrix;
    size_t pitch;
    CHECK(cudaMallocPitch(&matrix, &pitch, 2 * BYTES, ROWS));
    cudaStream_t left = new_stream(), right = new_stream();

    delay<<<1, 1, 0, left>>>();
    CHECK(cudaMemset2DAsync(matrix, pitch, 0, bug ? BYTES + sizeof(int) : BYTES, ROWS, left));            // first
    CHECK(cudaMemcpy2DAsync(matrix + N, pitch, host, BYTES, BYTES, ROWS, cudaMemcpyHostToDevice, right)); // second
    return finish(device_holds(matrix + N, 7));
}
