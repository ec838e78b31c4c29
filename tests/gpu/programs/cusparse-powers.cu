// flags: -lcusparse
// bug: a snapshot does not wait for the product that it copies
// A sparse matrix is applied again and again, while a second stream keeps a snapshot of each power.
#include <cusparse.h>

#include "program.h"

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    const int n = 4096, powers = 6;
    const float one = 1, zero = 0;
    int *rows = device_array<int>(n + 1, [](int i) { return 2 * i; });
    int *columns = device_array<int>(2 * n, [](int i) { return i / 2 % (n / 2) + i % 2 * (n / 2); });
    float *values = device_array<float>(2 * n, [](int) { return 1; }), *snapshots = device_zeros<float>(powers * n);
    float *data[] = {device_array<float>(n, [](int) { return 1; }), device_zeros<float>(n)};
    cudaStream_t compute = new_stream(), saving = new_stream();
    cusparseHandle_t sparse;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t vectors[2];
    size_t bytes;
    CHECK(cusparseCreate(&sparse));
    CHECK(cusparseSetStream(sparse, compute));
    CHECK(cusparseCreateCsr(&matrix, n, n, 2 * n, rows, columns, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    for (int i = 0; i < 2; i++)
        CHECK(cusparseCreateDnVec(&vectors[i], n, data[i], CUDA_R_32F));
    CHECK(cusparseSpMV_bufferSize(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, vectors[0], &zero, vectors[1],
                                  CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
    char *scratch = device_zeros<char>(bytes);

    for (int power = 0; power < powers; power++) {
        int from = power % 2, to = 1 - from;
        CHECK(cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, vectors[from], &zero, vectors[to],
                           CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, scratch));
        // The last snapshot only reads this product's input, so the two overlap.
        wait_for(compute, saving);
        if (!bug)
            wait_for(saving, compute);
        CHECK(cudaMemcpyAsync(snapshots + power * n, data[to], n * sizeof(float), cudaMemcpyDeviceToDevice, saving));
    }
    return finish(saving, snapshots, powers * n, [](int i) { return 2 << i / n; });
}
