// expect: error stream-race
// Two streams overwrite one output from the same line, and the later launch is meant to have the last word.
#include "lucky.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *output = new_device();
    cudaStream_t workers[] = {new_stream(), new_stream()};

    for (int worker = 0; worker < 2; worker++) {
        if (!bug && worker)
            wait_for(workers[worker], workers[worker - 1]);
        fill<<<1, N, 0, workers[worker]>>>(output, worker + 1); // first
        other_host_work();
    }
    return finish(device_holds(output, 2));
}
