// expect: error stream-race
// variants: static shared machine-code
// A plain download counts on the legacy stream's implicit wait, which a non-blocking stream takes no part in.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(7), host[N];
    cudaStream_t stream = new_stream(bug ? cudaStreamNonBlocking : cudaStreamDefault);

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemsetAsync(data, 0, BYTES, stream));               // first
    CHECK(cudaMemcpy(host, data, BYTES, cudaMemcpyDeviceToHost)); // second
    return finish(host_holds(host, 0));
}
