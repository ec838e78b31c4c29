#include <cuda.h>
#include <gtest/gtest.h>

static void fill_twice() {
    CUdeviceptr memory;
    CUstream one, other;
    cuInit(0);
    cuStreamCreate(&one, CU_STREAM_NON_BLOCKING);
    cuStreamCreate(&other, CU_STREAM_NON_BLOCKING);
    cuMemAlloc(&memory, 64);
    cuMemsetD8Async(memory, 0, 64, one);
    cuMemsetD8Async(memory, 0, 64, other);
}

TEST(two_words, fills_twice) {
    fill_twice();
}

template <class T> class Typed : public testing::Test {};
TYPED_TEST_SUITE_P(Typed);
TYPED_TEST_P(Typed, Fills) {
    fill_twice();
}
REGISTER_TYPED_TEST_SUITE_P(Typed, Fills);
INSTANTIATE_TYPED_TEST_SUITE_P(Small, Typed, int);

TEST(Pipeline, FillsTwice) {
    fill_twice();
}
