// expect: error stream-race
// flags: -lcuda
// report: its other mapping
// One memory is mapped at two addresses. A stream fills it through one while another reads it through the other.
#include "virtual_memory.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *out = new_device();
    Mapping view, mapping = new_mapping(&view);
    cudaStream_t writer = new_stream(), reader = new_stream();

    delay<<<1, 1, 0, writer>>>();
    fill<<<1, N, 0, writer>>>((int *)mapping.address, 7); // first
    if (!bug)
        wait_for(reader, writer);
    copy<<<1, N, 0, reader>>>(out, (int *)view.address); // second
    return finish(device_holds(out, 7));
}
