// expect: error stream-race
// variants: static shared machine-code
// One thread's blocking copy is taken to wait for everything, but another thread queues work after it has begun.
#include "scenario.h"

__global__ void long_delay() {
    spin_ms(300);
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, long_delay);
    int *progress = new_device(), *host = new_pinned(), *data = new_device(), *out = new_device();
    cudaStream_t worker = new_stream(cudaStreamDefault), reader = new_stream();
    Signal copying, queued;

    Thread producer([&] {
        copying.await();
        sleep_ms(50);
        delay<<<1, 1, 0, worker>>>();
        fill<<<1, N, 0, worker>>>(data, 7); // first
        queued.send();
    });
    long_delay<<<1, 1, 0, cudaStreamLegacy>>>();
    copying.send();
    if (!bug)
        queued.await();
    CHECK(cudaMemcpy(host, progress, BYTES, cudaMemcpyDeviceToHost));
    producer.join();
    copy<<<1, N, 0, reader>>>(out, data); // second
    return finish(device_holds(out, 7));
}
