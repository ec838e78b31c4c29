// expect: error stream-race
// A refill does not wait for its reader. The reader's own wait has nothing to wait for in the first turn, and is right.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *slot = new_device(), *out = new_device();
    cudaStream_t reader = new_stream(), writer = new_stream();
    cudaEvent_t used = new_event(), refilled = new_event();

    for (int turn = 0; turn < 3; turn++) {
        CHECK(cudaStreamWaitEvent(reader, refilled));
        delay<<<1, 1, 0, reader>>>();
        copy<<<1, N, 0, reader>>>(out, slot); // first
        CHECK(cudaEventRecord(used, reader));
        if (!bug)
            CHECK(cudaStreamWaitEvent(writer, used));
        fill<<<1, N, 0, writer>>>(slot, turn + 1); // second
        CHECK(cudaEventRecord(refilled, writer));
    }
    return finish(device_holds(out, 2));
}
