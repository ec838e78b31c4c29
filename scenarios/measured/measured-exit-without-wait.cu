// expect: error stream-race
// options: --exact
// The program ends while the two kernels that race are still queued.
#include "indirect.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv, fill_at);
    int *buffer = new_device(0, 2 * N), *low = new_device(0, 1), *high = new_device(bug ? N - 1 : N, 1);
    cudaStream_t one = new_stream(), other = new_stream();

    delay<<<1, 1, 0, one>>>();
    fill_at<<<1, N, 0, one>>>(buffer, low, 1);    // first
    fill_at<<<1, N, 0, other>>>(buffer, high, 2); // second
    return finish(true);
}
