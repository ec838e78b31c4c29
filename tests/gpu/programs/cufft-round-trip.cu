// flags: -lcufft
// bug: the inverse transform does not wait for the forward one
// Images are transformed on one stream and transformed back on another, through one spectrum buffer.
#include <cufft.h>

#include "program.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int side = 128, pixels = side * side, images = 4;
    float *input = device_array<float>(images * pixels, [](int i) { return i % 5 + 1; });
    float *output = device_zeros<float>(images * pixels);
    cufftComplex *spectrum = device_zeros<cufftComplex>(side * (side / 2 + 1));
    cudaStream_t there = new_stream(), back = new_stream();
    cufftHandle forward, inverse;
    CHECK(cufftPlan2d(&forward, side, side, CUFFT_R2C));
    CHECK(cufftPlan2d(&inverse, side, side, CUFFT_C2R));
    CHECK(cufftSetStream(forward, there));
    CHECK(cufftSetStream(inverse, back));
    for (int image = 0; image < images; image++) {
        CHECK(cufftExecR2C(forward, input + image * pixels, spectrum));
        if (!bug)
            wait_for(back, there);
        CHECK(cufftExecC2R(inverse, spectrum, output + image * pixels));
        wait_for(there, back);
    }
    return finish(back, output, images * pixels, [](int i) { return (i % 5 + 1) * pixels; });
}
