// expect: clean
// Unordered streams allocate, use and free pool memory. The pool may give all of them one address, and orders that
// itself.
#include "graph.h"

int main(int argc, char **argv) {
    start(argc, argv);
    const int STEPS = 6;
    int *out = new_device(0, STEPS * N);
    cudaStream_t streams[2] = {new_stream(), new_stream()};

    for (int step = 0; step < STEPS; step++) {
        cudaStream_t stream = streams[step % 2];
        int *temporary;
        CHECK(cudaMallocAsync(&temporary, BYTES, stream));
        fill<<<1, N, 0, stream>>>(temporary, step + 1);
        copy<<<1, N, 0, stream>>>(out + step * N, temporary);
        CHECK(cudaFreeAsync(temporary, stream));
        sleep_ms(10); // a free that happens to be complete lets the other stream have the block
    }
    bool ok = true;
    for (int step = 0; step < STEPS; step++)
        ok &= device_holds(out + step * N, step + 1);
    return finish(ok);
}
