// expect: error host-race
// report: fwrite
// A result is saved to a file while its download is still queued. It is large enough to go straight to the kernel.
#include "scenario.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int count = 64 * N;
    int *result = new_device(7, count), *pinned = new_pinned(0, count), *saved = new int[count];
    cudaStream_t stream = new_stream();
    FILE *file = tmpfile();
    CHECK(file == nullptr);

    delay<<<1, 1, 0, stream>>>();
    CHECK(cudaMemcpyAsync(pinned, result, count * sizeof(int), cudaMemcpyDeviceToHost, stream)); // first
    if (!bug)
        CHECK(cudaStreamSynchronize(stream));
    CHECK(fwrite(pinned, sizeof(int), count, file) != count); // second

    rewind(file);
    CHECK(fread(saved, sizeof(int), count, file) != count);
    return finish(host_holds(saved, 7, count));
}
