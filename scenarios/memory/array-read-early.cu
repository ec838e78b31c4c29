// expect: error stream-race
// One stream uploads a frame into a CUDA array, which has no address, while another reads it back.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int ROWS = 4;
    int *input = new_pinned(7, ROWS * N), *output = new_pinned(0, ROWS * N);
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaArray_t frame;
    CHECK(cudaMallocArray(&frame, &format, N, ROWS));
    cudaStream_t upload = new_stream(), download = new_stream();

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpy2DToArrayAsync(frame, 0, 0, input, BYTES, BYTES, ROWS, cudaMemcpyDefault, upload)); // first
    if (!bug)
        wait_for(download, upload);
    CHECK(cudaMemcpy2DFromArrayAsync(output, BYTES, frame, 0, 0, BYTES, ROWS, cudaMemcpyDefault, download)); // second
    return finish(host_holds(output, 7, ROWS * N));
}
