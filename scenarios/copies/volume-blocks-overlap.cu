// expect: error stream-race
// Two streams upload blocks of a volume that interleave in memory, and one block is a row too tall in every slice.
#include "scenario.h"

const int ROWS = 4, SLICES = 3;

static cudaMemcpy3DParms block_upload(cudaPitchedPtr volume, int first_row, int rows, int value) {
    cudaMemcpy3DParms block = {};
    block.srcPtr = make_cudaPitchedPtr(new_pinned(value, SLICES * rows * N), BYTES, BYTES, rows);
    block.dstPtr = volume;
    block.dstPos = make_cudaPos(0, first_row, 0);
    block.extent = make_cudaExtent(BYTES, rows, SLICES);
    block.kind = cudaMemcpyHostToDevice;
    return block;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    cudaPitchedPtr volume;
    CHECK(cudaMalloc3D(&volume, make_cudaExtent(BYTES, 2 * ROWS, SLICES)));
    cudaMemcpy3DParms top = block_upload(volume, 0, bug ? ROWS + 1 : ROWS, 1);
    cudaMemcpy3DParms bottom = block_upload(volume, ROWS, ROWS, 2);
    cudaStream_t slow = new_stream(), fast = new_stream();

    delay<<<1, 1, 0, slow>>>();
    CHECK(cudaMemcpy3DAsync(&top, slow));    // first
    CHECK(cudaMemcpy3DAsync(&bottom, fast)); // second
    return finish(device_holds((int *)((char *)volume.ptr + ROWS * volume.pitch), 2));
}
