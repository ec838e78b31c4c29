// expect: clean
// allow: warning stream-race
// Two kernels on unordered streams hand a value over through a flag, an order that the host cannot see.
#include "scenario.h"

__global__ void publish(int *value, volatile int *ready) {
    *value = 7;
    __threadfence();
    *ready = 1;
}

__global__ void receive(int *out, int *value, volatile int *ready) {
    for (long long begin = clock64(); !*ready && clock64() - begin < 5000 * CYCLES_PER_MS;) {
    }
    __threadfence();
    *out = *value;
}

int main(int argc, char **argv) {
    start(argc, argv, publish, receive);
    int *value = new_device(0, 1), *ready = new_device(0, 1), *out = new_device(0, 1);
    cudaStream_t producer = new_stream(), consumer = new_stream();

    delay<<<1, 1, 0, producer>>>();
    publish<<<1, 1, 0, producer>>>(value, ready);
    receive<<<1, 1, 0, consumer>>>(out, value, ready);
    return finish(device_holds(out, 7, 1));
}
