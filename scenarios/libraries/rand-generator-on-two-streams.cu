// expect: error stream-race
// flags: -lcurand
// variants: static
// report: give each stream a generator of its own
// A generator moves to another stream while its last kernel may still be advancing its state.
#include <curand.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    float *left = new_filled(N), *right = new_filled(N);
    cudaStream_t one = new_stream(), other = new_stream();
    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_XORWOW));
    CHECK(curandSetStream(generator, one));
    CHECK(curandGenerateUniform(generator, left, N));
    CHECK(cudaDeviceSynchronize());

    CHECK(curandGenerateUniform(generator, left, N)); // first
    if (!bug)
        wait_for(other, one);
    CHECK(curandSetStream(generator, other));
    CHECK(curandGenerateUniform(generator, right, N)); // second
    return finish(element_of(left, 0) != element_of(right, 0));
}
