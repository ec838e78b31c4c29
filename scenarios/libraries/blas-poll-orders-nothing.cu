// expect: error host-race
// flags: -lcublas
// variants: static
// When its handle changes stream, cuBLAS polls an event of its own. That the first stream was idle by then is luck, and
// does not tell the host that its download has landed.
#include <cublas_v2.h>

#include "library.h"

const int ROWS = 2048, COLUMNS = 64, DEPTH = 512; // a product that takes the handle's workspace

int main(int argc, char **argv) {
    bool bug = start(argc, argv);
    float *a = new_filled(ROWS * DEPTH), *b = new_filled(DEPTH * COLUMNS);
    float *products[] = {new_filled(ROWS * COLUMNS), new_filled(ROWS * COLUMNS)};
    int *host = new_pinned(), *device = new_device(7);
    cudaStream_t streams[] = {new_stream(), new_stream()};
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));

    CHECK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDeviceToHost, streams[0])); // first
    for (int i : {0, 1}) {
        CHECK(cublasSetStream(blas, streams[i]));
        CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, ROWS, COLUMNS, DEPTH, &ONE, a, ROWS, b, DEPTH, &ZERO,
                          products[i], ROWS));
        sleep_ms(100);
    }
    if (!bug)
        CHECK(cudaStreamSynchronize(streams[0]));
    bool ok = host[5] == 7; // second
    CHECK(cudaDeviceSynchronize());
    return finish(ok);
}
