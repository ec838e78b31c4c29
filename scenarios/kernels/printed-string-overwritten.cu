// expect: error stream-race
// variants: static shared per-thread
// A kernel has yet to print a label when another stream clears it.
#include "scenario.h"

__global__ void announce(const char *label) {
    printf("stage %d: %s\n", 1, label);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, announce);
    int *label = new_device('A');
    cudaStream_t printer = new_stream(), cleaner = new_stream();

    delay<<<1, 1, 0, printer>>>();
    announce<<<1, 1, 0, printer>>>((const char *)label); // first
    if (!bug)
        wait_for(cleaner, printer);
    CHECK(cudaMemsetAsync(label, 0, BYTES, cleaner)); // second
    return finish(device_holds(label, 0));
}
