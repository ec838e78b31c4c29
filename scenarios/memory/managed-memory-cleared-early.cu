// expect: error stream-race
// Managed memory is cleared for the next step while another stream has yet to save it. Coherence is not order.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *saved = new_device(), *managed;
    CHECK(cudaMallocManaged(&managed, BYTES));
    set_all(managed, 7);
    cudaStream_t saver = new_stream(), solver = new_stream();

    delay<<<1, 1, 0, saver>>>();
    CHECK(cudaMemcpyAsync(saved, managed, BYTES, cudaMemcpyDefault, saver)); // first
    if (!bug)
        wait_for(solver, saver);
    CHECK(cudaMemsetAsync(managed, 0, BYTES, solver)); // second
    return finish(device_holds(saved, 7));
}
