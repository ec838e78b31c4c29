// expect: clean
// A buffer passes from stream to stream with no wait: the host polls a stream, an event, and then an elapsed time.
#include "scenario.h"

int main(int argc, char **argv) {
    start(argc, argv);
    int *data = new_device();
    cudaStream_t streams[4] = {new_stream(), new_stream(), new_stream(), new_stream()};
    cudaEvent_t begun, ended;
    CHECK(cudaEventCreate(&begun));
    CHECK(cudaEventCreate(&ended));
    auto advance = [&](cudaStream_t stream) {
        CHECK(cudaEventRecord(begun, stream));
        delay<<<1, 1, 0, stream>>>();
        increment<<<1, N, 0, stream>>>(data);
        CHECK(cudaEventRecord(ended, stream));
    };

    advance(streams[0]);
    while (cudaStreamQuery(streams[0]) == cudaErrorNotReady)
        sleep_ms(5);
    advance(streams[1]);
    while (cudaEventQuery(ended) == cudaErrorNotReady)
        sleep_ms(5);
    advance(streams[2]);
    for (float ms; cudaEventElapsedTime(&ms, begun, ended) == cudaErrorNotReady;)
        sleep_ms(5);
    advance(streams[3]);
    return finish(device_holds(data, 4));
}
