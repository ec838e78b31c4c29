// expect: error host-race
// Every batch goes through one pinned buffer, which the host refills without asking whether the last upload is done.
#include "lucky.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int BATCHES = 3;
    int *staging = new_pinned(), *batches = new_device(0, BATCHES * N);
    cudaStream_t upload = new_stream();

    for (int batch = 0; batch < BATCHES; batch++) {
        for (int i = 0; i < N; i++)
            staging[i] = batch + 1;                                                                  // second
        CHECK(cudaMemcpyAsync(batches + batch * N, staging, BYTES, cudaMemcpyHostToDevice, upload)); // first
        other_host_work();
        if (!bug)
            CHECK(cudaStreamSynchronize(upload));
    }
    bool ok = true;
    for (int batch = 0; batch < BATCHES; batch++)
        ok &= device_holds(batches + batch * N, batch + 1);
    return finish(ok);
}
