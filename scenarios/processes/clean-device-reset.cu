// expect: clean
// The device is reset with a memset never waited for. The same handles and addresses then come back as new objects.
#include "scenario.h"

int main(int argc, char **argv) {
    start(argc, argv);
    bool ok = true;
    for (int life = 1; life <= 2; life++) {
        int *data;
        CHECK(cudaMalloc(&data, BYTES));
        cudaStream_t writer = new_stream(), cleaner = new_stream();
        fill<<<1, N, 0, writer>>>(data, life);
        ok &= device_holds(data, life);
        CHECK(cudaMemsetAsync(data, 0, BYTES, cleaner));
        if (life == 1)
            CHECK(cudaDeviceReset());
    }
    CHECK(cudaDeviceSynchronize());
    return finish(ok);
}
