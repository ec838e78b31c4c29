// expect: error stream-race
// flags: -lcuda
// Driver calls set and read memory from cuMemMap on two streams, with no order between them.
#include "virtual_memory.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned();
    Mapping mapping = new_mapping();
    CUstream writer = new_stream(), reader = new_stream();

    delay<<<1, 1, 0, writer>>>();
    CHECK(cuMemsetD32Async(mapping.address, 7, N, writer)); // first
    if (!bug)
        CHECK(cuStreamSynchronize(writer));
    CHECK(cuMemcpyDtoHAsync(host, mapping.address, BYTES, reader)); // second
    return finish(host_holds(host, 7));
}
