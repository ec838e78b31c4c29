// Prints the nanoseconds that each library's call takes, with sizes of zero or another cause to queue no work, so that
// a run under streamsan differs from one alone by the hook only.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cudnn.h>
#include <cufft.h>
#include <initializer_list>
#include <time.h>

#include "scenario.h"

template <class Call> static void time_calls(const char *name, Call call) {
    const int rounds = 7, calls = 20000;
    double best = 1e18;
    for (int round = 0; round < rounds; round++) {
        timespec began, ended;
        clock_gettime(CLOCK_MONOTONIC, &began);
        for (int i = 0; i < calls; i++)
            call();
        clock_gettime(CLOCK_MONOTONIC, &ended);
        best = fmin(best, ((ended.tv_sec - began.tv_sec) * 1e9 + (ended.tv_nsec - began.tv_nsec)) / calls);
    }
    printf("%s %.0f\n", name, best);
}

// The hook describes a call before the library has looked at it, so one that is refused costs as much as any.
int main() {
    const float one = 1;
    float *data = (float *)new_device();
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    time_calls("cublasSgemm",
               [&] { cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, 0, 8, 8, &one, data, 8, data, 8, &one, data, 8); });

    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t layouts[3];
    CHECK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
    CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &data, sizeof data));
    for (cublasLtMatrixLayout_t &layout : layouts)
        CHECK(cublasLtMatrixLayoutCreate(&layout, CUDA_R_16BF, 8, 8, 8));
    time_calls("cublasLtMatmul", [&] {
        cublasLtMatmul(nullptr, product, &one, data, layouts[0], data, layouts[1], &one, data, layouts[2], data,
                       layouts[2], nullptr, data, BYTES, nullptr);
    });

    cudnnHandle_t dnn;
    cudnnTensorDescriptor_t images, statistics;
    CHECK(cudnnCreate(&dnn));
    for (cudnnTensorDescriptor_t *tensor : {&images, &statistics}) {
        CHECK(cudnnCreateTensorDescriptor(tensor));
        CHECK(cudnnSetTensor4dDescriptor(*tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 2, 2, 2, 2));
    }
    time_calls("cudnnBatchNormalizationForwardTraining", [&] {
        cudnnBatchNormalizationForwardTraining(dnn, CUDNN_BATCHNORM_SPATIAL, nullptr, &one, images, data, images, data,
                                               statistics, data, data, 0.1, data, data, 0.1, data, data);
    });

    cufftHandle plan;
    CHECK(cufftPlan2d(&plan, 8, 8, CUFFT_C2C));
    time_calls("cufftExecC2C", [&] { cufftExecC2C(plan, (cufftComplex *)data, nullptr, CUFFT_FORWARD); });
    return 0;
}
