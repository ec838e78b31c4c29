// expect: clean
// Two unordered streams update one counter with atomics only.
#include "scenario.h"

__global__ void tally(int *counter, int amount) {
    atomicAdd(counter, amount);
}

int main(int argc, char **argv) {
    start(argc, argv, tally);
    int *counter = new_device(0, 1);
    cudaStream_t slow = new_stream(), fast = new_stream();

    delay<<<1, 1, 0, slow>>>();
    tally<<<4, N, 0, slow>>>(counter, 1);
    tally<<<4, N, 0, fast>>>(counter, 2);
    return finish(device_holds(counter, 4 * N * (1 + 2), 1));
}
