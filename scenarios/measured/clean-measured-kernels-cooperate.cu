// expect: clean
// options: --exact
// allow: warning stream-race
// A kernel polls for one that is launched later, on another stream. Any wait that measuring added would starve it.
#include "indirect.h"

__global__ void publish(volatile int *ready) {
    *ready = 7;
}

__global__ void receive(int *out, volatile int *ready) {
    for (long long begin = clock64(); !*ready && clock64() - begin < 2000 * CYCLES_PER_MS;) {
    }
    *out = *ready;
}

int main(int argc, char **argv) {
    start(argc, argv, publish, receive);
    int *ready = new_device(0, 1), *out = new_device(0, 1), *scratch = new_device();
    cudaStream_t producer = new_stream(), consumer = new_stream();

    receive<<<1, 1, 0, consumer>>>(out, ready);
    fill<<<1, N, 0, producer>>>(scratch, 1);
    publish<<<1, 1, 0, producer>>>(ready);
    return finish(device_holds(out, 7, 1));
}
