// expect: error stream-race
// flags: -lcusparse
// variants: static
// report: the output vector of cusparseSpMV
// A copy on another stream reads the result of a sparse product without waiting for it.
#include <cusparse.h>

#include "library.h"

__global__ void count_up(int *indices) {
    indices[threadIdx.x] = threadIdx.x;
}

int main(int argc, char **argv) {
    bool bug = start(argc, argv, count_up);
    int *indices = new_device(0, N + 1);
    count_up<<<1, N + 1>>>(indices);
    float *values = new_filled(N, 3), *x = new_filled(N, 1), *y = new_filled(N), *kept = new_filled(N);
    float *scratch = new_filled(1 << 16);
    cudaStream_t compute = new_stream(), saving = new_stream();
    cusparseHandle_t sparse;
    cusparseSpMatDescr_t diagonal;
    cusparseDnVecDescr_t input, output;
    CHECK(cusparseCreate(&sparse));
    CHECK(cusparseSetStream(sparse, compute));
    CHECK(cusparseCreateCsr(&diagonal, N, N, N, indices, indices, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&input, N, x, CUDA_R_32F));
    CHECK(cusparseCreateDnVec(&output, N, y, CUDA_R_32F));
    auto multiply = [&](const float *alpha) {
        CHECK(cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, alpha, diagonal, input, &ZERO, output, CUDA_R_32F,
                           CUSPARSE_SPMV_ALG_DEFAULT, scratch));
    };
    multiply(&ZERO);
    CHECK(cudaDeviceSynchronize());

    delay<<<1, 1, 0, compute>>>();
    multiply(&ONE); // first
    if (!bug)
        wait_for(saving, compute);
    CHECK(cudaMemcpyAsync(kept, y, N * sizeof(float), cudaMemcpyDeviceToDevice, saving)); // second
    return finish(element_of(kept, N - 1) == 3);
}
