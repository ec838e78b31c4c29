// expect: clean
// variants: static shared machine-code
// Two blocking streams share a buffer with no event. Unrelated work in the legacy stream between them orders them.
#include "scenario.h"

int main(int argc, char **argv) {
    start(argc, argv);
    int *data = new_device(), *out = new_device(), *unrelated = new_device(), host[N];
    cudaStream_t producer = new_stream(cudaStreamDefault), consumer = new_stream(cudaStreamDefault);

    CHECK(cudaMemcpy(data, set_all(host, 6), BYTES, cudaMemcpyHostToDevice));
    delay<<<1, 1, 0, producer>>>();
    increment<<<1, N, 0, producer>>>(data);
    CHECK(cudaMemset(unrelated, 0, BYTES));
    CHECK(cudaMemcpyAsync(out, data, BYTES, cudaMemcpyDeviceToDevice, consumer));
    CHECK(cudaMemcpy(host, out, BYTES, cudaMemcpyDeviceToHost));
    return finish(all_equal(host, 7));
}
