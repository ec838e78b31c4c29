// The rows of cuSPARSE's generic API. What a product reads depends on the sparse matrix's indices, so that matrix and
// the dense factor are bounds. A dense result is sure where it is overwritten.
#include "host/libraries/handles.h"

// clang-format off
#define VOCABULARY(X)                                                                                      \
    X(handle, WORD) X(alpha, WORD) X(beta, WORD) X(computeType, TYPE) X(buffer, WORD) X(result, WORD)      \
    X(sparseA, WORD) X(sparseB, WORD) X(sparseOut, WORD) X(matA, WORD) X(matB, WORD) X(matOut, WORD)       \
    X(vecIn, WORD) X(vecOut, WORD) X(sparseVecIn, WORD) X(sparseVecOut, WORD) X(analysis, WORD)

enum {
    CUSPARSE_FORMAT_CSR = 1, CUSPARSE_FORMAT_CSC = 2, CUSPARSE_FORMAT_COO = 3, CUSPARSE_FORMAT_BLOCKED_ELL = 5,
    CUSPARSE_ORDER_ROW = 2, CUSPARSE_POINTER_MODE_DEVICE = 1, CUSPARSE_INDEX_16U = 1, CUSPARSE_INDEX_64I = 3,
};
// clang-format on

struct arguments {
    VOCABULARY(AS_MEMBER)
};

enum { STREAM, POINTER_MODE, FORMAT, SPARSE_BATCH, CSR, CSC, COO, BLOCKED_ELL, SPARSE_VECTOR, VECTOR, MATRIX, BATCH };

enum {
    PREPARES = 1 << 0,  // it looks only at the sparse matrix
    SCATTERS = 1 << 1,  // it writes only some of its dense result
    READS_ALL = 1 << 2, // of its dense input
    WRITES_INDICES = 1 << 3,
    USES_EARLIER_BUFFERS = 1 << 4,
};

struct sparse {
    int64_t rows, columns, stored;
    int64_t major, minor, values; // the arrays of offsets or first indices, of second indices, and of values
    int major_type, minor_type, base, type;
};

static int64_t index_bits(int type) {
    return type >= CUSPARSE_INDEX_16U && type <= CUSPARSE_INDEX_64I ? 8 << type : -1;
}

// Returns the length of its first array, or -1 if that is not known.
static int64_t ask_sparse(struct invocation *invocation, int64_t handle, struct sparse *s) {
    int format, batches = 1;
    int64_t block, width;
    if (!ASK(invocation, FORMAT, handle, &format) || !ASK(invocation, SPARSE_BATCH, handle, &batches) || batches > 1)
        return -1;
    if ((format == CUSPARSE_FORMAT_CSR || format == CUSPARSE_FORMAT_CSC) &&
        ASK(invocation, format == CUSPARSE_FORMAT_CSR ? CSR : CSC, handle, &s->rows, &s->columns, &s->stored, &s->major,
            &s->minor, &s->values, &s->major_type, &s->minor_type, &s->base, &s->type))
        return (format == CUSPARSE_FORMAT_CSR ? s->rows : s->columns) + 1;
    if (format == CUSPARSE_FORMAT_COO && ASK(invocation, COO, handle, &s->rows, &s->columns, &s->stored, &s->major,
                                             &s->minor, &s->values, &s->major_type, &s->base, &s->type)) {
        s->minor_type = s->major_type;
        return s->stored;
    }
    if (format != CUSPARSE_FORMAT_BLOCKED_ELL ||
        !ASK(invocation, BLOCKED_ELL, handle, &s->rows, &s->columns, &block, &width, &s->major, &s->values,
             &s->major_type, &s->base, &s->type) ||
        block <= 0)
        return -1;
    s->stored = s->rows * width;
    return s->stored / block / block;
}

static void add_sparse(struct invocation *invocation, const char *name, enum use use, int64_t handle) {
    struct sparse sparse = {0};
    if (!handle)
        return;
    int64_t majors = ask_sparse(invocation, handle, &sparse);
    enum use indices = row_has(invocation, WRITES_INDICES) ? use : MAY_READ;
    if (majors < 0) {
        give_up(invocation);
        return;
    }
    add_array(invocation, name, indices, sparse.major, index_bits(sparse.major_type), majors);
    add_array(invocation, name, indices, sparse.minor, index_bits(sparse.minor_type), sparse.stored);
    add_array(invocation, name, use, sparse.values, data_type_bits(sparse.type), sparse.stored);
}

static void add_sparse_vector(struct invocation *invocation, enum use use, int64_t handle) {
    struct sparse s;
    if (!handle || !ASK(invocation, SPARSE_VECTOR, handle, &s.rows, &s.stored, &s.major, &s.values, &s.major_type,
                        &s.base, &s.type))
        return;
    add_array(invocation, "the sparse vector", MAY_READ, s.major, index_bits(s.major_type), s.stored);
    add_array(invocation, "the sparse vector", use, s.values, data_type_bits(s.type), s.stored);
}

static void add_vector(struct invocation *invocation, const char *name, enum use use, int64_t handle) {
    int64_t size, values;
    int type;
    if (handle && ASK(invocation, VECTOR, handle, &size, &values, &type))
        add_array(invocation, name, use, values, data_type_bits(type), size);
}

static void add_dense(struct invocation *invocation, const char *name, enum use use, int64_t handle) {
    struct matrix matrix = {0};
    int type, order, batches;
    if (!handle ||
        !ASK(invocation, MATRIX, handle, &matrix.rows, &matrix.columns, &matrix.ld, &matrix.address, &type, &order) ||
        !ASK(invocation, BATCH, handle, &batches, &matrix.batch.stride))
        return;
    matrix.bits = data_type_bits(type);
    matrix.batch.count = batches;
    add_matrix(invocation, name, use, transposed_if(order == CUSPARSE_ORDER_ROW, matrix));
}

// A beta of one leaves alone the rows that the product adds nothing to.
static bool surely_scales(const struct arguments *a, enum scalar beta) {
    const void *value = (const void *)a->beta;
    if (!value || beta != SCALAR_OTHER)
        return beta != SCALAR_ON_DEVICE;
    bool may_be_one = *(const uint16_t *)value == 1 || (a->computeType >= 32 && *(const float *)value == 1) ||
                      (a->computeType >= 64 && *(const double *)value == 1);
    return a->computeType >= 32 && !may_be_one;
}

static void describe(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    int mode;
    if (!ask_stream(invocation, STREAM, a->handle) || !ASK(invocation, POINTER_MODE, a->handle, &mode))
        return;
    add_sparse(invocation, "sparse matrix A", MAY_READ, a->sparseA);
    add_sparse(invocation, "sparse matrix B", MAY_READ, a->sparseB);
    add_sparse(invocation, "the sparse result", row_has(invocation, PREPARES) ? MAY_READ : MAY_WRITE, a->sparseOut);
    if (!row_has(invocation, PREPARES)) {
        bool on_device = mode == CUSPARSE_POINTER_MODE_DEVICE;
        enum scalar beta = take_scalar(invocation, "beta", a->beta, a->computeType, on_device);
        enum use reads = sure_if(row_has(invocation, READS_ALL), READS);
        enum use writes = sure_if(!row_has(invocation, SCATTERS) && surely_scales(a, beta), WRITES);
        take_scalar(invocation, "alpha", a->alpha, a->computeType, on_device);
        add_sparse_vector(invocation, MAY_READ, a->sparseVecIn);
        add_sparse_vector(invocation, MAY_WRITE, a->sparseVecOut);
        add_vector(invocation, "the input vector", reads, a->vecIn);
        add_vector(invocation, "the output vector", writes, a->vecOut);
        add_dense(invocation, "matrix A", reads, a->matA);
        add_dense(invocation, "matrix B", reads, a->matB);
        add_dense(invocation, "the dense result", writes, a->matOut);
        add_array(invocation, "the result", WRITES, on_device ? a->result : 0, a->computeType, 1);
    }
    if (row_has(invocation, USES_EARLIER_BUFFERS))
        give_up(invocation);
    // Once it has been prepared, a buffer may be only read. A solve has the one that its analysis was given.
    const int64_t *analysed = a->buffer ? NULL : handle_find(invocation, a->analysis);
    add_workspace(invocation, "the external buffer", NO_PROOF, analysed ? *analysed : a->buffer, 1);
}

static void note_analysis(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    *HANDLE_STATE(int64_t, invocation, a->analysis) = a->buffer;
}

static void forget_analysis(struct invocation *invocation) {
    free(handle_remove(invocation, ((const struct arguments *)invocation->arguments)->analysis));
}

#define SPMV "handle _ alpha sparseA vecIn beta vecOut computeType _ buffer"
#define SPMM "handle _ _ alpha sparseA matB beta matOut computeType _ buffer"
#define SDDMM "handle _ _ alpha matA matB beta sparseOut computeType _ buffer"
#define SPSV "handle _ alpha sparseA vecIn vecOut computeType _ analysis"
#define SPSM "handle _ _ alpha sparseA matB matOut computeType _ analysis"
#define SPGEMM "handle _ _ alpha sparseA sparseB beta sparseOut computeType _ _"

static const struct row rows[] = {
    ROW("cusparseSpMV", SPMV, describe),
    ROW("cusparseSpMV_preprocess", SPMV, describe, PREPARES),
    ROW("cusparseSpMM", SPMM, describe),
    ROW("cusparseSpMM_preprocess", SPMM, describe, PREPARES),
    ROW("cusparseSDDMM", SDDMM, describe),
    ROW("cusparseSDDMM_preprocess", SDDMM, describe, PREPARES),
    ROW("cusparseSpSV_analysis", SPSV " buffer", describe, PREPARES, note_analysis),
    ROW("cusparseSpSV_solve", SPSV, describe, READS_ALL),
    ROW("cusparseSpSM_analysis", SPSM " buffer", describe, PREPARES, note_analysis),
    ROW("cusparseSpSM_solve", SPSM, describe, READS_ALL),
    ROW("cusparse{SpSV,SpSM}_destroyDescr", "analysis", .note = forget_analysis),
    ROW("cusparseSpGEMM_{workEstimation,compute}", SPGEMM " _ buffer", describe, WRITES_INDICES | USES_EARLIER_BUFFERS),
    ROW("cusparseSpGEMM_copy", SPGEMM, describe, WRITES_INDICES | USES_EARLIER_BUFFERS),
    ROW("cusparseSpVV", "handle _ sparseVecIn vecIn result computeType buffer", describe),
    ROW("cusparseGather", "handle vecIn sparseVecOut", describe),
    ROW("cusparseScatter", "handle sparseVecIn vecOut", describe, SCATTERS),
    ROW("cusparseSparseToDense", "handle sparseA matOut _ buffer", describe),
    ROW("cusparseDenseToSparse_{analysis,convert}", "handle matA sparseOut _ buffer", describe, WRITES_INDICES),
    {0},
};

static const struct parameter vocabulary[] = {VOCABULARY(AS_PARAMETER){0}};
static const char *const queries[] = {
    [STREAM] = "cusparseGetStream",
    [POINTER_MODE] = "cusparseGetPointerMode",
    [FORMAT] = "cusparseSpMatGetFormat",
    [SPARSE_BATCH] = "cusparseSpMatGetStridedBatch",
    [CSR] = "cusparseConstCsrGet",
    [CSC] = "cusparseConstCscGet",
    [COO] = "cusparseConstCooGet",
    [BLOCKED_ELL] = "cusparseConstBlockedEllGet",
    [SPARSE_VECTOR] = "cusparseConstSpVecGet",
    [VECTOR] = "cusparseConstDnVecGet",
    [MATRIX] = "cusparseConstDnMatGet",
    [BATCH] = "cusparseDnMatGetStridedBatch",
    NULL,
};

const struct library cusparse_library = {.file = "libcusparse[.-]*", vocabulary, rows, queries};
