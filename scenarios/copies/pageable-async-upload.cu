// expect: warning pageable-async-copy
// A large asynchronous upload comes from pageable memory, so it cannot overlap the kernel before it.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int COUNT = 1 << 20;
    int *data = new_device(0, COUNT), *host = bug ? set_all(new int[COUNT], 7, COUNT) : new_pinned(7, COUNT);
    cudaStream_t stream = new_stream();

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(data, host, COUNT * sizeof(int), cudaMemcpyHostToDevice, stream)); // first
    return finish(device_holds(data, 7, COUNT));
}
