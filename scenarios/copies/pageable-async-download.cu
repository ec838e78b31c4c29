// expect: warning pageable-async-copy
// An asynchronous download goes to calloc memory, so the call blocks the host. The values still come out right.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *data = new_device(6), *host = bug ? (int *)calloc(N, sizeof(int)) : new_pinned();
    cudaStream_t stream = new_stream(cudaStreamDefault);

    delay<<<1, 1, 0, stream>>>();
    increment<<<1, N, 0, stream>>>(data);
    CHECK(cudaMemcpyAsync(host, data, BYTES, cudaMemcpyDeviceToHost, stream)); // first
    CHECK(cudaStreamSynchronize(stream));
    return finish(all_equal(host, 7));
}
