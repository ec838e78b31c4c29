// requires: has_header cudnn.h
// flags: -lcudnn -Wno-deprecated-declarations
// bug: the softmax does not wait for the pooling
// One cuDNN handle pools on one stream, and another takes the softmax of the result on a second.
#include <cudnn.h>

#include "program.h"

const int BATCH = 8, CHANNELS = 16, SIDE = 32;

static cudnnTensorDescriptor_t new_tensor(int side) {
    cudnnTensorDescriptor_t tensor;
    CHECK(cudnnCreateTensorDescriptor(&tensor));
    CHECK(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, BATCH, CHANNELS, side, side));
    return tensor;
}

static cudnnHandle_t new_handle(cudaStream_t stream) {
    cudnnHandle_t handle;
    CHECK(cudnnCreate(&handle));
    CHECK(cudnnSetStream(handle, stream));
    return handle;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int count = BATCH * CHANNELS * SIDE * SIDE, plane = SIDE * SIDE;
    const float one = 1, zero = 0, total_weight = CHANNELS * (CHANNELS + 1) / 2;
    float *input = device_array<float>(count, [](int i) { return logf(i / plane % CHANNELS + 1); });
    float *pooled = device_zeros<float>(count / 4), *output = device_zeros<float>(count / 4);
    cudaStream_t first = new_stream(), second = new_stream();
    cudnnHandle_t pooler = new_handle(first), classifier = new_handle(second);
    cudnnTensorDescriptor_t large = new_tensor(SIDE), small = new_tensor(SIDE / 2);
    cudnnPoolingDescriptor_t pooling;
    CHECK(cudnnCreatePoolingDescriptor(&pooling));
    CHECK(cudnnSetPooling2dDescriptor(pooling, CUDNN_POOLING_MAX, CUDNN_PROPAGATE_NAN, 2, 2, 0, 0, 2, 2));

    CHECK(cudnnPoolingForward(pooler, pooling, &one, large, input, &zero, small, pooled));
    if (!bug)
        wait_for(second, first);
    CHECK(cudnnSoftmaxForward(classifier, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_CHANNEL, &one, small, pooled,
                              &zero, small, output));
    return finish(second, output, count / 4, [=](int i) { return (i / (plane / 4) % CHANNELS + 1) / total_weight; });
}
