// expect: error stream-race
// flags: -lcufft
// variants: static
// report: two library calls may use one work area at the same time
// report: give each stream a plan of its own
// One plan runs on two streams at once. cuFFT allocated its work area, but does nothing to order the uses of it.
#include <cufft.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int length = 1 << 18;
    cufftComplex *left = (cufftComplex *)new_filled(2 * length, 1), *right = (cufftComplex *)new_filled(2 * length, 2);
    cufftHandle plan, second_plan;
    CHECK(cufftPlan1d(&plan, length, CUFFT_C2C, 1));
    if (bug)
        second_plan = plan;
    else
        CHECK(cufftPlan1d(&second_plan, length, CUFFT_C2C, 1));
    CHECK(cudaDeviceSynchronize());

    CHECK(cufftSetStream(plan, new_stream()));
    CHECK(cufftExecC2C(plan, left, left, CUFFT_FORWARD)); // first
    CHECK(cufftSetStream(second_plan, new_stream()));
    CHECK(cufftExecC2C(second_plan, right, right, CUFFT_FORWARD)); // second
    return finish(element_of(&left->x, 0) == length && element_of(&right->x, 0) == 2 * length);
}
