// expect: error host-race
// options: --exact
// The CPU reads the half of a pinned page that a kernel has yet to write. The other half is its own.
#include "indirect.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv, fill_at);
    int *host = new_pinned(0, 2 * N), *offset = new_device(N, 1);
    volatile int *watched = host;
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    fill_at<<<1, N, 0, stream>>>(host, offset, 7); // first
    int own = watched[0];
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
    int result = watched[N]; // second
    CHECK(cudaStreamSynchronize(stream));
    return finish(own == 0 && result == 7);
}
