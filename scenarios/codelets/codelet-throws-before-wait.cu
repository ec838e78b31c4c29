// expect: error codelet-unsynchronized
// options: --codelet=jobs::*::run
// report: jobs::Fill::run
// A job throws between its launch and its wait. Waiting in a destructor covers both ways out.
#include "scenario.h"

struct Cancelled {};

struct WaitOnExit {
    cudaStream_t stream;
    bool enabled;
    ~WaitOnExit() {
        if (enabled)
            CHECK(cudaStreamSynchronize(stream));
    }
};

namespace jobs {
struct Fill {
    int *data;
    bool cancelled;

    __attribute__((noinline)) void run(cudaStream_t stream, bool bug) const {
        WaitOnExit guard = {stream, !bug};
        fill<<<1, N, 0, stream>>>(data, 7); // first
        if (cancelled)
            throw Cancelled();
        CHECK(cudaStreamSynchronize(stream));
    }
};
} // namespace jobs

int main(int argc, char **argv) {
    bool bug = start(argc, argv), caught = false;
    int *data = new_device();
    cudaStream_t stream = new_stream();
    try {
        jobs::Fill{data, false}.run(stream, bug);
        jobs::Fill{data, true}.run(stream, bug);
    } catch (Cancelled) {
        caught = true;
    }
    return finish(caught && device_holds(data, 7));
}
