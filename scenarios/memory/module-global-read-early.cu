// expect: error stream-race
// One stream copies into a __device__ array while another copies out of it.
#include "scenario.h"

__device__ int table[N];

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *input = new_pinned(7), *output = new_pinned();
    cudaStream_t upload = new_stream(), download = new_stream();

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyToSymbolAsync(table, input, BYTES, 0, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        wait_for(download, upload);
    CHECK(cudaMemcpyFromSymbolAsync(output, table, BYTES, 0, cudaMemcpyDeviceToHost, download)); // second
    return finish(host_holds(output, 7));
}
