// expect: error stream-race
// Two one-pass reductions share their partial sums. Each has a fence and an atomic, but neither waits for the other.
#include "scenario.h"

const int BLOCKS = 8;

__global__ void sum_blocks(int *total, int *partials, unsigned *ticket, int value) {
    partials[blockIdx.x] = value;
    spin_ms(10);
    __threadfence();
    if (atomicInc(ticket, gridDim.x - 1) != gridDim.x - 1)
        return;
    for (unsigned i = 0; i < gridDim.x; i++)
        *total += ((volatile int *)partials)[i];
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, sum_blocks);
    int *totals = new_device(), *scratch = new_device();
    unsigned *tickets = (unsigned *)new_device();
    cudaStream_t one = new_stream(), other = new_stream();

    sum_blocks<<<BLOCKS, 1, 0, one>>>(totals, scratch, tickets, 1);                                // first
    sum_blocks<<<BLOCKS, 1, 0, other>>>(totals + 1, scratch + (bug ? 0 : BLOCKS), tickets + 1, 2); // second
    return finish(device_holds(totals, BLOCKS, 1) && device_holds(totals + 1, 2 * BLOCKS, 1));
}
