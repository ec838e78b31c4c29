// expect: error host-race
// report: the variable totals
// The host reads a __managed__ array that no argument of the kernel points to.
#include "scenario.h"

__managed__ int totals[N];

__global__ void total_up() {
    totals[threadIdx.x] = 7;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, total_up);

    delay<<<1, 1>>>();
    total_up<<<1, N>>>(); // first
    if (!bug)
        CHECK(cudaDeviceSynchronize());
    bool ok = totals[5] == 7; // second
    CHECK(cudaDeviceSynchronize());
    return finish(ok);
}
