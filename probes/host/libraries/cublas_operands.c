// What the calls of cuBLAS read and write.
//
// With an alpha of zero the product need not be formed, and so nothing is sure. An alpha on the device cannot be read,
// and counts as zero only where the documentation excuses an input for that: elsewhere the input must be valid anyway.
#include "host/libraries/cublas.h"
#include "host/libraries/handles.h"

enum { CUBLAS_OP_N = 0, CUBLAS_SIDE_LEFT = 0, CUBLAS_DIAG_UNIT = 1, CUBLAS_POINTER_MODE_DEVICE = 1 };
enum { CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC = 65, CUBLAS_COMPUTE_64F = 70 };
enum { CUBLAS_COMPUTE_64F_PEDANTIC = 71, CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT = 79 };
enum { ROTM_PARAMETERS = 5 };

struct workspace {
    int64_t address, size;
};

void cublas_forget_workspace(struct invocation *invocation) {
    free(handle_remove(invocation, ((const struct cublas_arguments *)invocation->arguments)->handle));
}

void cublas_note_workspace(struct invocation *invocation) {
    const struct cublas_arguments *a = invocation->arguments;
    *HANDLE_STATE(struct workspace, invocation, a->handle) = (struct workspace){a->workspace, a->workspaceSize};
}

struct blas_call {
    struct invocation *invocation;
    const struct cublas_arguments *a;
    const struct variant *variant;
    bool scalars_on_device;
    int64_t scalar_bits;
    enum scalar alpha, beta;
    enum use reads, writes; // of the product's factors, and of its result
    struct matrix A, B, C;  // with no rows or columns yet
    int64_t x_bits, y_bits;
};

// The scalars of a complex product are complex.
static int64_t scalar_bits_of(const struct cublas_arguments *a, const struct variant *variant) {
    if (a->scalarType || variant->scalar)
        return a->scalarType ? a->scalarType : variant->scalar;
    if (a->computeType < CUBLAS_COMPUTE_16F) // the older form takes a data type
        return data_type_bits(a->computeType);
    int64_t real = a->computeType == CUBLAS_COMPUTE_16F || a->computeType == CUBLAS_COMPUTE_16F_PEDANTIC ? 16
                   : a->computeType == CUBLAS_COMPUTE_64F || a->computeType == CUBLAS_COMPUTE_64F_PEDANTIC ||
                           a->computeType == CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT
                       ? 64
                       : 32;
    return a->Ctype == 2 * real ? a->Ctype : real;
}

static struct matrix matrix_of(const struct blas_call *call, int64_t address, int64_t bits, int64_t ld,
                               int64_t stride) {
    return (struct matrix){address, bits ? bits : call->variant->element, .ld = ld,
                           .batch = {call->a->batchCount, stride, row_has(call->invocation, POINTER_ARRAYS)}};
}

static bool begin(struct blas_call *call, struct invocation *invocation) {
    const struct cublas_arguments *a = invocation->arguments;
    const struct variant *variant = invocation->function->variant;
    int mode;
    if (!ask_stream(invocation, CUBLAS_GET_STREAM, a->handle) ||
        !ASK(invocation, CUBLAS_GET_POINTER_MODE, a->handle, &mode))
        return false;
    *call = (struct blas_call){invocation, a, variant, mode == CUBLAS_POINTER_MODE_DEVICE,
                               .scalar_bits = scalar_bits_of(a, variant)};
    call->alpha =
        take_scalar(invocation, "alpha", a->alpha, row_has(invocation, REAL_ALPHA) ? variant->real : call->scalar_bits,
                    call->scalars_on_device);
    call->beta =
        take_scalar(invocation, "beta", a->beta, row_has(invocation, REAL_BETA) ? variant->real : call->scalar_bits,
                    call->scalars_on_device);
    call->reads = sure_if(call->alpha != SCALAR_ZERO, READS);
    call->writes = sure_if(call->alpha != SCALAR_ZERO || call->beta == SCALAR_ZERO, WRITES);
    call->A = matrix_of(call, a->A, a->Atype, a->lda, a->strideA);
    call->B = matrix_of(call, a->B, a->Btype, a->ldb, a->strideB);
    call->C = matrix_of(call, a->C, a->Ctype, a->ldc, a->strideC);
    call->x_bits = a->xType ? a->xType : variant->element;
    call->y_bits = a->yType ? a->yType : variant->output;
    return true;
}

// It comes last, so that a race on both is told as one on the operand.
static void end(const struct blas_call *call) {
    const struct workspace *workspace = handle_find(call->invocation, call->a->handle);
    if (workspace)
        add_workspace(call->invocation, "the workspace", RELAYED, workspace->address, workspace->size);
}

// Defines a describer, whose body has `call` and its arguments `a`.
#define DESCRIBER(name)                                                                      \
    static void name##_body(const struct blas_call *call, const struct cublas_arguments *a); \
    void name(struct invocation *invocation) {                                               \
        struct blas_call call;                                                               \
        if (begin(&call, invocation)) {                                                      \
            name##_body(&call, call.a);                                                      \
            end(&call);                                                                      \
        }                                                                                    \
    }                                                                                        \
    static void name##_body(const struct blas_call *call, const struct cublas_arguments *a)

static struct matrix sized(struct matrix matrix, int64_t rows, int64_t columns) {
    matrix.rows = rows;
    matrix.columns = columns;
    return matrix;
}

// `rows` and `columns` are those after the operation.
static struct matrix operated(struct matrix matrix, int64_t operation, int64_t rows, int64_t columns) {
    return transposed_if(operation != CUBLAS_OP_N, sized(matrix, rows, columns));
}

static void add_x(const struct blas_call *call, enum use use, int64_t count) {
    struct matrix x = strided_vector(call->a->x, call->x_bits, count, call->a->incx);
    x.batch = (struct batch){call->a->batchCount, call->a->stridex, call->A.batch.of_pointers};
    add_matrix(call->invocation, "vector x", use, x);
}

static void add_y(const struct blas_call *call, enum use use, int64_t count) {
    struct matrix y = strided_vector(call->a->y, call->y_bits, count, call->a->incy);
    y.batch = (struct batch){call->a->batchCount, call->a->stridey, call->A.batch.of_pointers};
    add_matrix(call->invocation, "vector y", use, y);
}

static void add_if_on_device(const struct blas_call *call, const char *name, enum use use, int64_t address,
                             int64_t bits, int64_t count) {
    if (call->scalars_on_device)
        add_array(call->invocation, name, use, address, bits, count);
}

// The first of a modified rotation's parameters is a flag, of which -2 means the identity.
static bool surely_rotates(const struct blas_call *call) {
    const void *flag = (const void *)call->a->param;
    if (!flag)
        return true;
    return !call->scalars_on_device && ((call->scalar_bits == 32 && *(const float *)flag != -2) ||
                                        (call->scalar_bits == 64 && *(const double *)flag != -2));
}

// A function of one vector does nothing unless its increment is positive.
DESCRIBER(cublas_vectors) {
    bool sure = a->y ? call->alpha != SCALAR_ZERO && surely_rotates(call) : a->incx > 0;
    int64_t index_bits = call->invocation->function->wide ? 64 : 32;
    add_x(call, sure_if(sure, row_has(call->invocation, WRITES_X) ? WRITES : READS), a->n);
    add_y(call, sure_if(sure, row_has(call->invocation, WRITES_Y) ? WRITES : READS), a->n);
    add_if_on_device(call, "the result", WRITES, a->result,
                     row_has(call->invocation, RESULT_IS_INDEX) ? index_bits : call->scalar_bits, 1);
    add_if_on_device(call, "the cosine", a->scalarType ? MAY_READ : READS, a->c,
                     a->scalarType ? a->scalarType : call->variant->real, 1);
    add_if_on_device(call, "the sine", READS, a->s, call->scalar_bits, 1);
    add_if_on_device(call, "param", READS, a->param, call->scalar_bits, 1);
    add_if_on_device(call, "param", MAY_READ, a->param, call->scalar_bits, ROTM_PARAMETERS);
}

DESCRIBER(cublas_givens) {
    int64_t bits = a->abType ? a->abType : call->variant->element;
    add_if_on_device(call, "a", WRITES, a->a, bits, 1);
    add_if_on_device(call, "b", READS, a->b, bits, 1);
    add_if_on_device(call, "b", MAY_WRITE, a->b, bits, 1);
    add_if_on_device(call, "the cosine", a->scalarType ? MAY_WRITE : WRITES, a->c,
                     a->scalarType ? a->scalarType : call->variant->real, 1);
    add_if_on_device(call, "the sine", WRITES, a->s, call->scalar_bits, 1);
    add_if_on_device(call, "d1", MAY_WRITE, a->d1, bits, 1);
    add_if_on_device(call, "d2", MAY_WRITE, a->d2, bits, 1);
    add_if_on_device(call, "x1", MAY_WRITE, a->x1, bits, 1);
    add_if_on_device(call, "y1", MAY_READ, a->y1, bits, 1);
    add_if_on_device(call, "param", WRITES, a->param, call->scalar_bits, 1);
    add_if_on_device(call, "param", MAY_WRITE, a->param, call->scalar_bits, ROTM_PARAMETERS);
}

// A band is stored with each diagonal as a row, and the ends of all but the main one are padding.
static void add_band(const struct blas_call *call, enum use use, int64_t below, int64_t above,
                     int64_t diagonal_length) {
    struct matrix diagonal = sized(call->A, 1, diagonal_length);
    diagonal.address += above * diagonal.bits / 8;
    if (row_has(call->invocation, REAL_DIAGONAL)) {
        diagonal.ld *= diagonal.bits / call->variant->real;
        diagonal.bits = call->variant->real;
    }
    add_matrix(call->invocation, "matrix A", use, diagonal);
    add_matrix(call->invocation, "matrix A", MAY_READ, sized(call->A, below + above + 1, call->a->n));
}

// Of order n: whole, banded or packed.
static void add_half_of_a(const struct blas_call *call, enum use use) {
    const struct cublas_arguments *a = call->a;
    bool with_diagonal = a->diag != CUBLAS_DIAG_UNIT, lower = a->uplo == FILL_LOWER;
    if (a->AP)
        add_array(call->invocation, "matrix AP", sure_if(with_diagonal, use), a->AP, call->A.bits,
                  a->n * (a->n + 1) / 2);
    else if (row_has(call->invocation, BANDED))
        add_band(call, use, lower ? a->k : 0, lower ? 0 : a->k, with_diagonal ? a->n : 0);
    else
        add_triangle(call->invocation, "matrix A", use, sized(call->A, a->n, a->n), (enum fill)a->uplo, with_diagonal);
}

DESCRIBER(cublas_general_mv) {
    bool plain = a->transa == CUBLAS_OP_N;
    int64_t inputs = plain ? a->n : a->m;
    if (row_has(call->invocation, BANDED)) {
        add_band(call, call->reads, a->kl, a->ku, least(a->m, a->n));
        add_x(call, a->m == a->n ? call->reads : MAY_READ, inputs);
    } else {
        add_matrix(call->invocation, "matrix A", call->reads, sized(call->A, a->m, a->n));
        add_x(call, call->reads, inputs);
    }
    add_y(call, sure_if(inputs, call->writes), plain ? a->m : a->n);
}

DESCRIBER(cublas_symmetric_mv) {
    add_half_of_a(call, call->reads);
    add_x(call, call->reads, a->n);
    add_y(call, call->writes, a->n);
}

DESCRIBER(cublas_triangular_mv) {
    add_half_of_a(call, READS);
    add_x(call, WRITES, a->n);
}

// Only the general update has an m.
DESCRIBER(cublas_rank_update) {
    add_x(call, call->reads, a->m ? a->m : a->n);
    add_y(call, call->reads, a->n);
    if (a->m)
        add_matrix(call->invocation, "matrix A", call->writes, sized(call->A, a->m, a->n));
    else
        add_half_of_a(call, call->writes);
}

DESCRIBER(cublas_packing) {
    bool unpacks = row_has(call->invocation, UPDATES_A);
    add_half_of_a(call, unpacks ? READS : WRITES);
    add_triangle(call->invocation, "matrix A", unpacks ? WRITES : READS, sized(call->A, a->n, a->n), (enum fill)a->uplo,
                 true);
}

static enum use product_use(const struct blas_call *call) {
    return sure_if(call->a->k || call->beta == SCALAR_ZERO, call->writes);
}

DESCRIBER(cublas_gemm) {
    add_matrix(call->invocation, "matrix A", call->reads, operated(call->A, a->transa, a->m, a->k));
    add_matrix(call->invocation, "matrix B", call->reads, operated(call->B, a->transb, a->k, a->n));
    add_matrix(call->invocation, "matrix C", product_use(call), sized(call->C, a->m, a->n));
}

DESCRIBER(cublas_syrk) {
    add_matrix(call->invocation, "matrix A", call->reads, operated(call->A, a->transa, a->n, a->k));
    add_matrix(call->invocation, "matrix B", call->reads, operated(call->B, a->transa, a->n, a->k));
    add_triangle(call->invocation, "matrix C", product_use(call), sized(call->C, a->n, a->n), (enum fill)a->uplo, true);
}

static void add_square_a(const struct blas_call *call, enum use use) {
    const struct cublas_arguments *a = call->a;
    int64_t order = a->side == CUBLAS_SIDE_LEFT ? a->m : a->n;
    add_triangle(call->invocation, "matrix A", use, sized(call->A, order, order), (enum fill)a->uplo,
                 a->diag != CUBLAS_DIAG_UNIT);
}

DESCRIBER(cublas_symm) {
    add_square_a(call, call->reads);
    add_matrix(call->invocation, "matrix B", call->reads, sized(call->B, a->m, a->n));
    add_matrix(call->invocation, "matrix C", call->writes, sized(call->C, a->m, a->n));
}

DESCRIBER(cublas_triangular_mm) {
    enum use reads = sure_if(call->alpha == SCALAR_OTHER, READS);
    add_square_a(call, reads);
    add_matrix(call->invocation, "matrix B", a->C ? reads : WRITES, sized(call->B, a->m, a->n));
    add_matrix(call->invocation, "matrix C", WRITES, sized(call->C, a->m, a->n));
}

static void add_term(const struct blas_call *call, const char *name, enum scalar factor, struct matrix term) {
    if (factor != SCALAR_ZERO)
        add_matrix(call->invocation, name, sure_if(factor == SCALAR_OTHER, READS), term);
}

DESCRIBER(cublas_geam) {
    add_term(call, "matrix A", call->alpha, operated(call->A, a->transa, a->m, a->n));
    add_term(call, "matrix B", call->beta, operated(call->B, a->transb, a->m, a->n));
    add_matrix(call->invocation, "matrix C", WRITES, sized(call->C, a->m, a->n));
}

DESCRIBER(cublas_dgmm) {
    add_matrix(call->invocation, "matrix A", READS, sized(call->A, a->m, a->n));
    add_x(call, READS, a->side == CUBLAS_SIDE_LEFT ? a->m : a->n);
    add_matrix(call->invocation, "matrix C", WRITES, sized(call->C, a->m, a->n));
}

static void add_pivots_and_info(const struct blas_call *call, enum use pivots) {
    add_array(call->invocation, "the pivots", pivots, call->a->pivots, 32, call->a->n * call->a->batchCount);
    add_array(call->invocation, "info", WRITES, call->a->info, 32, call->a->batchCount);
}

DESCRIBER(cublas_getrf) {
    add_matrix(call->invocation, "matrix A", WRITES, sized(call->A, a->n, a->n));
    add_pivots_and_info(call, WRITES);
}

DESCRIBER(cublas_getri) {
    add_matrix(call->invocation, "matrix A", READS, sized(call->A, a->n, a->n));
    add_matrix(call->invocation, "the inverse", WRITES, sized(call->C, a->n, a->n));
    add_pivots_and_info(call, READS);
}

DESCRIBER(cublas_getrs) {
    add_matrix(call->invocation, "matrix A", READS, sized(call->A, a->n, a->n));
    add_matrix(call->invocation, "matrix B", WRITES, sized(call->B, a->n, a->k));
    add_pivots_and_info(call, READS);
}

DESCRIBER(cublas_geqrf) {
    add_matrix(call->invocation, "matrix A", WRITES, sized(call->A, a->m, a->n));
    add_matrix(call->invocation, "tau", WRITES, sized(call->C, least(a->m, a->n), 1));
}
