// expect: error stream-race
// flags: -lcurand
// variants: static
// report: the output of curandGenerate
// A generator refills a buffer that a kernel on another stream has yet to read.
#include <curand.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    int *numbers = new_device(7), *kept = new_device(), *scratch = new_device();
    cudaStream_t drawing = new_stream(), reading = new_stream();
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10));
    CHECK(curandSetStream(generator, drawing));
    CHECK(curandGenerate(generator, (unsigned *)scratch, N));
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, reading>>>();
    copy<<<1, N, 0, reading>>>(kept, numbers); // first
    if (!bug)
        wait_for(drawing, reading);
    CHECK(curandGenerate(generator, (unsigned *)numbers, N)); // second
    return finish(device_holds(kept, 7));
}
