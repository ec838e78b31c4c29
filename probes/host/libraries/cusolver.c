// The rows of cuSOLVER's dense API. A matrix that is factorised in place counts as written.
#include "host/libraries/invocation.h"

// clang-format off
#define VOCABULARY(X)                                                                                              \
    X(handle, WORD) X(uplo, INT) X(side, INT) X(diag, INT) X(jobz, INT) X(jobu, INT) X(jobvt, INT) X(econ, INT)    \
    X(m, SIZE) X(n, SIZE) X(k, SIZE) X(nrhs, SIZE) X(batchSize, SIZE) X(A, WORD) X(Atype, TYPE) X(lda, SIZE)       \
    X(B, WORD) X(ldb, SIZE) X(tau, WORD) X(pivots, WORD) X(W, WORD) X(Wtype, TYPE) X(rwork, WORD)   \
    X(U, WORD) X(ldu, SIZE) X(V, WORD) X(ldv, SIZE) X(work, WORD) X(lwork, INT) X(workBytes, WORD) X(info, WORD)
// clang-format on

struct arguments {
    VOCABULARY(AS_MEMBER)
};

enum { CUBLAS_SIDE_LEFT = 0, CUBLAS_DIAG_UNIT = 1, CUSOLVER_EIG_MODE_VECTOR = 1 };
enum { GET_STREAM };
enum { POINTER_ARRAYS = 1 << 0, SCRAMBLES_OTHER_HALF = 1 << 1, READS_PIVOTS = 1 << 2, WRITES_GAPS = 1 << 3 };

static int64_t element_bits(const struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    return a->Atype ? a->Atype : invocation->function->variant->element;
}

static int64_t batches_of(const struct arguments *a) {
    return a->batchSize ? a->batchSize : 1;
}

// A batch that is not of pointers lies side by side.
static struct matrix matrix_of(const struct invocation *invocation, int64_t address, int64_t rows, int64_t columns,
                               int64_t ld) {
    const struct arguments *a = invocation->arguments;
    return (struct matrix){address, element_bits(invocation),
                           rows,    columns,
                           ld,      {a->batchSize, ld * columns, row_has(invocation, POINTER_ARRAYS)}};
}

static void add_pivots(struct invocation *invocation, int64_t count) {
    add_array(invocation, "the pivots", row_has(invocation, READS_PIVOTS) ? READS : WRITES,
              ((const struct arguments *)invocation->arguments)->pivots, invocation->function->wide ? 64 : 32, count);
}

static void add_values(struct invocation *invocation, const char *name, int64_t count) {
    const struct arguments *a = invocation->arguments;
    add_array(invocation, name, WRITES, a->W, a->Wtype ? a->Wtype : invocation->function->variant->real,
              count * batches_of(a));
}

// Defines a describer, whose body has `invocation` and its arguments `a`.
#define DESCRIBER(name)                                                                \
    static void name##_body(struct invocation *invocation, const struct arguments *a); \
    static void name(struct invocation *invocation) {                                  \
        describe(invocation, name##_body);                                             \
    }                                                                                  \
    static void name##_body(struct invocation *invocation, const struct arguments *a)

// Only the batched factorisations have an info for each matrix.
static void describe(struct invocation *invocation, void (*body)(struct invocation *, const struct arguments *)) {
    const struct arguments *a = invocation->arguments;
    if (!ask_stream(invocation, GET_STREAM, a->handle))
        return;
    body(invocation, a);
    add_array(invocation, "info", WRITES, a->info, 32, a->B ? 1 : batches_of(a));
    int64_t bytes = a->workBytes ? a->workBytes : a->lwork * element_bits(invocation) / 8;
    add_workspace(invocation, "the workspace", ASKED_FOR, a->work, bytes ? bytes : 1);
}

DESCRIBER(factorise_half) {
    struct matrix matrix = matrix_of(invocation, a->A, a->n, a->n, a->lda);
    add_triangle(invocation, "matrix A", WRITES, matrix, (enum fill)a->uplo, a->diag != CUBLAS_DIAG_UNIT);
    if (a->diag == CUBLAS_DIAG_UNIT)
        add_matrix(invocation, "matrix A", MAY_WRITE, strided_vector(a->A, matrix.bits, a->n, a->lda + 1));
    if (row_has(invocation, SCRAMBLES_OTHER_HALF))
        add_matrix(invocation, "matrix A", MAY_WRITE, matrix);
    add_pivots(invocation, a->n);
}

DESCRIBER(solve_with_half) {
    add_triangle(invocation, "matrix A", READS, matrix_of(invocation, a->A, a->n, a->n, a->lda), (enum fill)a->uplo,
                 true);
    add_pivots(invocation, a->n);
    add_matrix(invocation, "matrix B", WRITES, matrix_of(invocation, a->B, a->n, a->nrhs, a->ldb));
}

DESCRIBER(factorise) {
    add_matrix(invocation, "matrix A", WRITES, matrix_of(invocation, a->A, a->m, a->n, a->lda));
    add_pivots(invocation, least(a->m, a->n));
    add_array(invocation, "tau", WRITES, a->tau, element_bits(invocation), least(a->m, a->n));
}

DESCRIBER(solve) {
    add_matrix(invocation, "matrix A", READS, matrix_of(invocation, a->A, a->n, a->n, a->lda));
    add_pivots(invocation, a->n);
    add_matrix(invocation, "matrix B", WRITES, matrix_of(invocation, a->B, a->n, a->nrhs, a->ldb));
}

DESCRIBER(form_q) {
    add_matrix(invocation, "matrix A", WRITES, matrix_of(invocation, a->A, a->m, a->n, a->lda));
    add_array(invocation, "tau", READS, a->tau, element_bits(invocation), a->k);
}

// The reflectors lie below the diagonal.
DESCRIBER(apply_q) {
    int64_t order = a->side == CUBLAS_SIDE_LEFT ? a->m : a->n;
    add_triangle(invocation, "matrix A", READS, matrix_of(invocation, a->A, a->k, a->k, a->lda), FILL_LOWER, false);
    add_matrix(invocation, "matrix A", READS,
               matrix_of(invocation, a->A + a->k * element_bits(invocation) / 8, order - a->k, a->k, a->lda));
    add_array(invocation, "tau", READS, a->tau, element_bits(invocation), a->k);
    add_matrix(invocation, "matrix C", WRITES, matrix_of(invocation, a->B, a->m, a->n, a->ldb));
}

DESCRIBER(find_eigenvalues) {
    struct matrix matrix = matrix_of(invocation, a->A, a->n, a->n, a->lda);
    if (a->jobz != CUSOLVER_EIG_MODE_VECTOR)
        add_triangle(invocation, "matrix A", READS, matrix, (enum fill)a->uplo, true);
    add_matrix(invocation, "matrix A", sure_if(a->jobz == CUSOLVER_EIG_MODE_VECTOR, WRITES), matrix);
    add_values(invocation, "the eigenvalues", a->n);
}

static void add_singular_values(struct invocation *invocation, const struct arguments *a) {
    struct matrix matrix = matrix_of(invocation, a->A, a->m, a->n, a->lda);
    add_matrix(invocation, "matrix A", READS, matrix);
    add_matrix(invocation, "matrix A", MAY_WRITE, matrix);
    add_values(invocation, "the singular values", least(a->m, a->n));
}

// A job is a letter: all the vectors, some, or none here.
DESCRIBER(decompose_by_qr) {
    char left = (char)a->jobu, right = (char)a->jobvt;
    int64_t some = least(a->m, a->n);
    add_singular_values(invocation, a);
    add_matrix(invocation, "matrix U", WRITES,
               matrix_of(invocation, a->U, a->m,
                         left == 'A'   ? a->m
                         : left == 'S' ? some
                                       : 0,
                         a->ldu));
    add_matrix(invocation, "matrix VT", WRITES,
               matrix_of(invocation, a->V,
                         right == 'A'   ? a->n
                         : right == 'S' ? some
                                        : 0,
                         a->n, a->ldv));
    add_array(invocation, "rwork", MAY_WRITE, a->rwork, invocation->function->variant->real, some - 1);
}

DESCRIBER(decompose_by_rotations) {
    enum use use = sure_if(a->jobz == CUSOLVER_EIG_MODE_VECTOR, WRITES);
    int64_t some = least(a->m, a->n);
    add_singular_values(invocation, a);
    add_matrix(invocation, "matrix U", use, matrix_of(invocation, a->U, a->m, a->econ ? some : a->m, a->ldu));
    add_matrix(invocation, "matrix V", use, matrix_of(invocation, a->V, a->n, a->econ ? some : a->n, a->ldv));
    if (!row_has(invocation, WRITES_GAPS))
        return;
    add_matrix(invocation, "matrix U", MAY_WRITE, matrix_of(invocation, a->U, a->ldu, a->econ ? some : a->m, a->ldu));
    add_matrix(invocation, "matrix V", MAY_WRITE, matrix_of(invocation, a->V, a->ldv, a->econ ? some : a->n, a->ldv));
}

#define WORK_X " work workBytes _ _ info"

// clang-format off
static const struct row rows[] = {
    ROW("cusolverDnCreate", "_"),
    ROW("cusolverDn{S,D,C,Z}{potrf,potri,lauum}", "handle uplo n A lda work lwork info", factorise_half),
    ROW("cusolverDn{S,D,C,Z}potrfBatched", "handle uplo n A lda info batchSize", factorise_half,
     POINTER_ARRAYS | SCRAMBLES_OTHER_HALF),
    ROW("cusolverDnXpotrf", "handle _ uplo n Atype A lda _" WORK_X, factorise_half, ROW_WIDE),
    ROW("cusolverDnXtrtri", "handle uplo diag n Atype A lda" WORK_X, factorise_half, ROW_WIDE),
    ROW("cusolverDn{S,D,C,Z}sytrf", "handle uplo n A lda pivots work lwork info", factorise_half),
    ROW("cusolverDn{S,D,C,Z}potrs", "handle uplo n nrhs A lda B ldb info", solve_with_half),
    ROW("cusolverDn{S,D,C,Z}potrsBatched", "handle uplo n nrhs A lda B ldb info batchSize", solve_with_half, POINTER_ARRAYS),
    ROW("cusolverDnXpotrs", "handle _ uplo n nrhs Atype A lda _ B ldb info", solve_with_half, ROW_WIDE),
    ROW("cusolverDn{S,D,C,Z}getrf", "handle m n A lda work pivots info", factorise),
    ROW("cusolverDnXgetrf", "handle _ m n Atype A lda pivots _" WORK_X, factorise, ROW_WIDE),
    ROW("cusolverDn{S,D,C,Z}getrs", "handle _ n nrhs A lda pivots B ldb info", solve, READS_PIVOTS),
    ROW("cusolverDnXgetrs", "handle _ _ n nrhs Atype A lda pivots _ B ldb info", solve, ROW_WIDE | READS_PIVOTS),
    ROW("cusolverDn{S,D,C,Z}geqrf", "handle m n A lda tau work lwork info", factorise),
    ROW("cusolverDnXgeqrf", "handle _ m n Atype A lda _ tau _" WORK_X, factorise, ROW_WIDE),
    ROW("cusolverDn{S,D,C,Z}{orgqr,ungqr}", "handle m n k A lda tau work lwork info", form_q),
    ROW("cusolverDn{S,D,C,Z}{ormqr,unmqr}", "handle side _ m n k A lda tau B ldb work lwork info", apply_q),
    ROW("cusolverDn{S,D,C,Z}{syevd,heevd}", "handle jobz uplo n A lda W work lwork info", find_eigenvalues),
    ROW("cusolverDn{S,D,C,Z}{syevj,heevj}", "handle jobz uplo n A lda W work lwork info _", find_eigenvalues),
    ROW("cusolverDn{S,D,C,Z}{syevj,heevj}Batched", "handle jobz uplo n A lda W work lwork info _ batchSize",
     find_eigenvalues),
    ROW("cusolverDnXsyevd", "handle _ jobz uplo n Atype A lda Wtype W _" WORK_X, find_eigenvalues, ROW_WIDE),
    ROW("cusolverDnXsyevBatched", "handle _ jobz uplo n Atype A lda Wtype W _" WORK_X " batchSize", find_eigenvalues,
     ROW_WIDE),
    ROW("cusolverDn{S,D,C,Z}gesvd", "handle jobu jobvt m n A lda W U ldu V ldv work lwork rwork info", decompose_by_qr),
    ROW("cusolverDnXgesvd", "handle _ jobu jobvt m n Atype A lda Wtype W _ U ldu _ V ldv _" WORK_X, decompose_by_qr,
     ROW_WIDE),
    ROW("cusolverDn{S,D,C,Z}gesvdj", "handle jobz econ m n A lda W U ldu V ldv work lwork info _", decompose_by_rotations),
    ROW("cusolverDn{S,D,C,Z}gesvdjBatched", "handle jobz m n A lda W U ldu V ldv work lwork info _ batchSize",
     decompose_by_rotations),
    ROW("cusolverDnXgesvdp", "handle _ jobz econ m n Atype A lda Wtype W _ U ldu _ V ldv _" WORK_X " _",
     decompose_by_rotations, ROW_WIDE | WRITES_GAPS),
    {0},
};
// clang-format on

static const struct parameter vocabulary[] = {VOCABULARY(AS_PARAMETER){0}};
static const char *const queries[] = {[GET_STREAM] = "cusolverDnGetStream", NULL};

const struct library cusolver_library = {.file = "libcusolver[.-]*", vocabulary, rows, queries};
