// Races through one wrapper, and names each call before it is made, so that a test sees which one is held.
// Its arguments are how often to race, and `loop` to do so from a single line. With 0, it makes one plain copy.
#include <cuda.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 64 };

static void clear(const char *name, CUdeviceptr buffer, CUstream stream) {
    puts(name);
    errno = EDOM;
    cuMemsetD8Async(buffer, 0, BYTES, stream);
    if (errno != EDOM)
        puts("errno lost");
}

int main(int count, char **arguments) {
    CUdeviceptr buffer;
    CUstream streams[2];
    cuInit(0);
    cuMemAlloc(&buffer, BYTES);
    for (int i = 0; i < 2; i++)
        cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING);
    long rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
    if (!rounds) {
        puts("earlier");
        cuMemcpyDtoD(buffer, buffer + BYTES / 2, BYTES / 2);
    }
    for (long round = rounds; round > 0; round--) {
        if (count > 2) {
            clear("either", buffer, streams[round % 2]);
            continue;
        }
        clear("earlier", buffer, streams[0]);
        clear("later", buffer, streams[1]);
        cuStreamSynchronize(streams[0]);
        cuStreamSynchronize(streams[1]);
    }
    return 0;
}
