// expect: error stream-race
// flags: -lcufft
// variants: static
// report: the input of cufftExecR2C
// A transform reads a signal that another stream has yet to write.
#include <cufft.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    float *signal = new_filled(N), *spectrum = new_filled(N + 2);
    cudaStream_t loading = new_stream(), compute = new_stream();
    cufftHandle plan;
    CHECK(cufftPlan1d(&plan, N, CUFFT_R2C, 1));
    CHECK(cufftSetStream(plan, compute));
    CHECK(cufftExecR2C(plan, signal, (cufftComplex *)spectrum));
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, loading>>>();
    fill_all<<<1, N, 0, loading>>>(signal, N, 1); // first
    if (!bug)
        wait_for(compute, loading);
    CHECK(cufftExecR2C(plan, signal, (cufftComplex *)spectrum)); // second
    return finish(element_of(spectrum, 0) == N);
}
