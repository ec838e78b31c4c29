// What the rows of cuBLAS and their describers share.
#pragma once

#include "host/libraries/invocation.h"

// clang-format off
#define CUBLAS_VOCABULARY(X)                                                                                          \
    X(handle, WORD) X(transa, INT) X(transb, INT) X(uplo, INT) X(side, INT) X(diag, INT) X(computeType, INT)          \
    X(m, SIZE) X(n, SIZE) X(k, SIZE) X(kl, SIZE) X(ku, SIZE) X(batchCount, SIZE)                                      \
    X(alpha, WORD) X(beta, WORD) X(c, WORD) X(s, WORD) X(param, WORD) X(result, WORD) X(scalarType, TYPE)             \
    X(a, WORD) X(b, WORD) X(abType, TYPE) X(d1, WORD) X(d2, WORD) X(x1, WORD) X(y1, WORD)                             \
    X(A, WORD) X(Atype, TYPE) X(lda, SIZE) X(strideA, WORD) X(AP, WORD)                                               \
    X(B, WORD) X(Btype, TYPE) X(ldb, SIZE) X(strideB, WORD)                                                           \
    X(C, WORD) X(Ctype, TYPE) X(ldc, SIZE) X(strideC, WORD)                                                           \
    X(x, WORD) X(xType, TYPE) X(incx, SIZE) X(stridex, WORD) X(y, WORD) X(yType, TYPE) X(incy, SIZE) X(stridey, WORD) \
    X(pivots, WORD) X(info, WORD) X(workspace, WORD) X(workspaceSize, WORD)
// clang-format on

struct cublas_arguments {
    CUBLAS_VOCABULARY(AS_MEMBER)
};

enum { CUBLAS_GET_STREAM, CUBLAS_GET_POINTER_MODE };

enum cublas_detail {
    WRITES_X = 1 << 0,
    WRITES_Y = 1 << 1,
    RESULT_IS_INDEX = 1 << 2,
    REAL_ALPHA = 1 << 3,
    REAL_BETA = 1 << 4,
    UPDATES_A = 1 << 5,
    BANDED = 1 << 6,
    POINTER_ARRAYS = 1 << 7,
    REAL_DIAGONAL = 1 << 8,
};

row_step cublas_forget_workspace, cublas_note_workspace;
row_step cublas_vectors, cublas_givens, cublas_general_mv, cublas_symmetric_mv, cublas_triangular_mv;
row_step cublas_rank_update, cublas_packing;
row_step cublas_gemm, cublas_syrk, cublas_symm, cublas_triangular_mm, cublas_geam, cublas_dgmm;
row_step cublas_getrf, cublas_getri, cublas_getrs, cublas_geqrf;
