// expect: error stream-race
// flags: -lcudnn -Wno-deprecated-declarations
// variants: static
// requires: has_header cudnn.h
// report: filter w of cudnnConvolutionForward
// A convolution reads a filter that another stream has yet to write.
#include <cudnn.h>

#include "library.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int channels = 4, side = 8;
    float *image = new_filled(N, 1), *weights = new_filled(channels * channels), *out = new_filled(N);
    cudaStream_t loading = new_stream(), compute = new_stream();
    cudnnHandle_t dnn;
    cudnnTensorDescriptor_t tensor;
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t convolution;
    CHECK(cudnnCreate(&dnn));
    CHECK(cudnnSetStream(dnn, compute));
    CHECK(cudnnCreateTensorDescriptor(&tensor));
    CHECK(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, channels, side, side));
    CHECK(cudnnCreateFilterDescriptor(&filter));
    CHECK(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, channels, channels, 1, 1));
    CHECK(cudnnCreateConvolutionDescriptor(&convolution));
    CHECK(cudnnSetConvolution2dDescriptor(convolution, 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    auto convolve = [&] {
        CHECK(cudnnConvolutionForward(dnn, &ONE, tensor, image, filter, weights, convolution,
                                      CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, nullptr, 0, &ZERO, tensor, out));
    };
    convolve();
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, loading>>>();
    fill_all<<<1, N, 0, loading>>>(weights, channels * channels, 2); // first
    if (!bug)
        wait_for(compute, loading);
    convolve(); // second
    return finish(element_of(out, 0) == 2 * channels);
}
