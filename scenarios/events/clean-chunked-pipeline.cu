// expect: clean
// Three streams upload, update and download chunks of one buffer. Each grid overhangs its chunk, behind a guard.
#include "scenario.h"

__global__ void double_all(int *chunk, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        chunk[i] *= 2;
}

int main(int argc, char **argv) {
    start(argc, argv, double_all);
    const int TOTAL = 7500, CHUNK = 1000;
    int *host = new_pinned(3, TOTAL), *data = new_device(0, TOTAL);
    cudaStream_t streams[3] = {new_stream(), new_stream(), new_stream()};

    for (int begin = 0; begin < TOTAL; begin += CHUNK) {
        cudaStream_t stream = streams[begin / CHUNK % 3];
        int count = min(CHUNK, TOTAL - begin);
        CHECK(cudaMemcpyAsync(data + begin, host + begin, count * sizeof(int), cudaMemcpyHostToDevice, stream));
        double_all<<<(count + N - 1) / N, N, 0, stream>>>(data + begin, count);
        CHECK(cudaMemcpyAsync(host + begin, data + begin, count * sizeof(int), cudaMemcpyDeviceToHost, stream));
    }
    return finish(host_holds(host, 6, TOTAL));
}
