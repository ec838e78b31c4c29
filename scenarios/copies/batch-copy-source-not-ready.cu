// expect: error stream-race
// requires: has_toolkit 13.0
// The last member of a batch copy reads a buffer that another stream has yet to upload.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *host = new_pinned(7), *early = new_device(7), *late = new_device(), *out = new_device(0, 2 * N);
    cudaStream_t upload = new_stream(), gather = new_stream();
    void *targets[] = {out, out + N};
    const void *sources[] = {early, late};
    size_t sizes[] = {BYTES, BYTES}, applies_from = 0;
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;

    delay<<<1, 1, 0, upload>>>();
    CHECK(cudaMemcpyAsync(late, host, BYTES, cudaMemcpyHostToDevice, upload)); // first
    if (!bug)
        wait_for(gather, upload);
    CHECK(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &applies_from, 1, gather)); // second
    return finish(device_holds(out, 7, 2 * N));
}
