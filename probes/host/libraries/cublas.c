// The rows of cuBLAS. Its functions that only copy, such as cublasSetMatrix, need none.
#include "host/libraries/cublas.h"

#define X_Y "handle n x incx y incy"
#define X_Y_EX "handle n x xType incx y yType incy"
#define GEMV "handle transa m n alpha A lda x incx beta y incy"
#define GEMM "handle transa transb m n k alpha A lda B ldb beta C ldc"
#define GEMM_EX "handle transa transb m n k alpha A Atype lda B Btype ldb beta C Ctype ldc"
#define SYRK "handle uplo transa n k alpha A lda beta C ldc"
#define SYRK_EX "handle uplo transa n k alpha A Atype lda beta C Ctype ldc"
#define SYR2K "handle uplo transa n k alpha A lda B ldb beta C ldc"
#define TRSM "handle side uplo transa diag m n alpha A lda B ldb"

// clang-format off
static const struct row rows[] = {
    ROW("cublasCreate_v2", "_"),
    ROW("cublasDestroy_v2", "handle", cublas_forget_workspace),
    ROW("cublasSetStream_v2", "handle _", .note = cublas_forget_workspace),
    ROW("cublasSetWorkspace_v2", "handle workspace workspaceSize", .note = cublas_note_workspace),

    // Level 1
    ROW("cublasI{s,d,c,z}{amax,amin}_v2", "handle n x incx result", cublas_vectors, RESULT_IS_INDEX),
    ROW("cublasI{amax,amin}Ex", "handle n x xType incx result", cublas_vectors, RESULT_IS_INDEX),
    ROW("cublas{S,D,Sc,Dz}{nrm2,asum}_v2", "handle n x incx result", cublas_vectors),
    ROW("cublas{Nrm2,Asum}Ex", "handle n x xType incx result scalarType _", cublas_vectors),
    ROW("cublas{S,D,C,Z}{dot,dotu,dotc}_v2", X_Y " result", cublas_vectors),
    ROW("cublas{Dot,Dotc}Ex", X_Y_EX " result scalarType _", cublas_vectors),
    ROW("cublas{S,D,C,Z,Cs,Zd}scal_v2", "handle n alpha x incx", cublas_vectors, WRITES_X),
    ROW("cublasScalEx", "handle n alpha scalarType x xType incx _", cublas_vectors, WRITES_X),
    ROW("cublas{S,D,C,Z}axpy_v2", "handle n alpha x incx y incy", cublas_vectors, WRITES_Y),
    ROW("cublasAxpyEx", "handle n alpha scalarType x xType incx y yType incy _", cublas_vectors, WRITES_Y),
    ROW("cublas{S,D,C,Z}copy_v2", X_Y, cublas_vectors, WRITES_Y),
    ROW("cublasCopyEx", X_Y_EX, cublas_vectors, WRITES_Y),
    ROW("cublas{S,D,C,Z}swap_v2", X_Y, cublas_vectors, WRITES_X | WRITES_Y),
    ROW("cublasSwapEx", X_Y_EX, cublas_vectors, WRITES_X | WRITES_Y),
    ROW("cublas{S,D,C,Z,Cs,Zd}rot_v2", X_Y " c s", cublas_vectors, WRITES_X | WRITES_Y),
    ROW("cublasRotEx", X_Y_EX " c s scalarType _", cublas_vectors, WRITES_X | WRITES_Y),
    ROW("cublas{S,D}rotm_v2", X_Y " param", cublas_vectors, WRITES_X | WRITES_Y),
    ROW("cublasRotmEx", X_Y_EX " param scalarType _", cublas_vectors, WRITES_X | WRITES_Y),
    ROW("cublas{S,D,C,Z}rotg_v2", "handle a b c s", cublas_givens),
    ROW("cublasRotgEx", "handle a b abType c s scalarType _", cublas_givens),
    ROW("cublas{S,D}rotmg_v2", "handle d1 d2 x1 y1 param", cublas_givens),
    ROW("cublasRotmgEx", "handle d1 abType d2 _ x1 _ y1 _ param scalarType _", cublas_givens),

    // Level 2
    ROW("cublas{S,D,C,Z}gemv_v2", GEMV, cublas_general_mv),
    ROW("cublas{S,D,C,Z,HSH,HSS,TST,TSS}gemvBatched", GEMV " batchCount", cublas_general_mv, POINTER_ARRAYS),
    ROW("cublas{S,D,C,Z,HSH,HSS,TST,TSS}gemvStridedBatched",
     "handle transa m n alpha A lda strideA x incx stridex beta y incy stridey batchCount", cublas_general_mv),
    ROW("cublas{S,D,C,Z}gbmv_v2", "handle transa m n kl ku alpha A lda x incx beta y incy", cublas_general_mv, BANDED),
    ROW("cublas{S,D,C,Z}{symv,hemv}_v2", "handle uplo n alpha A lda x incx beta y incy", cublas_symmetric_mv),
    ROW("cublas{S,D,C,Z}{sbmv,hbmv}_v2", "handle uplo n k alpha A lda x incx beta y incy", cublas_symmetric_mv,
        BANDED | REAL_DIAGONAL),
    ROW("cublas{S,D,C,Z}{spmv,hpmv}_v2", "handle uplo n alpha AP x incx beta y incy", cublas_symmetric_mv),
    ROW("cublas{S,D,C,Z}{trmv,trsv}_v2", "handle uplo transa diag n A lda x incx", cublas_triangular_mv),
    ROW("cublas{S,D,C,Z}{tbmv,tbsv}_v2", "handle uplo transa diag n k A lda x incx", cublas_triangular_mv, BANDED),
    ROW("cublas{S,D,C,Z}{tpmv,tpsv}_v2", "handle uplo transa diag n AP x incx", cublas_triangular_mv),
    ROW("cublas{S,D,C,Z}{ger,geru,gerc}_v2", "handle m n alpha x incx y incy A lda", cublas_rank_update),
    ROW("cublas{S,D,C,Z}syr_v2", "handle uplo n alpha x incx A lda", cublas_rank_update),
    ROW("cublas{C,Z}her_v2", "handle uplo n alpha x incx A lda", cublas_rank_update, REAL_ALPHA),
    ROW("cublas{S,D,C,Z}{spr,hpr}_v2", "handle uplo n alpha x incx AP", cublas_rank_update, REAL_ALPHA),
    ROW("cublas{S,D,C,Z}{syr2,her2}_v2", "handle uplo n alpha x incx y incy A lda", cublas_rank_update),
    ROW("cublas{S,D,C,Z}{spr2,hpr2}_v2", "handle uplo n alpha x incx y incy AP", cublas_rank_update),

    // Level 3
    ROW("cublas{S,D,C,Z,H}gemm{_v2,3m}", GEMM, cublas_gemm),
    ROW("cublas{H}gemm", GEMM, cublas_gemm),
    ROW("cublas{S,C}{gemm,gemm3m}Ex", GEMM_EX, cublas_gemm),
    ROW("cublasGemmEx", GEMM_EX " computeType _", cublas_gemm),
    ROW("cublas{S,D,C,Z,H}{gemm,gemm3m}Batched", GEMM " batchCount", cublas_gemm, POINTER_ARRAYS),
    ROW("cublasGemmBatchedEx", GEMM_EX " batchCount computeType _", cublas_gemm, POINTER_ARRAYS),
    ROW("cublas{S,D,C,Z,H}{gemm,gemm3m}StridedBatched",
     "handle transa transb m n k alpha A lda strideA B ldb strideB beta C ldc strideC batchCount", cublas_gemm),
    ROW("cublasGemmStridedBatchedEx", "handle transa transb m n k alpha A Atype lda strideA B Btype ldb strideB beta "
     "C Ctype ldc strideC batchCount computeType _", cublas_gemm),
    ROW("cublas{S,D,C,Z}syrk_v2", SYRK, cublas_syrk),
    ROW("cublas{C,Z}herk_v2", SYRK, cublas_syrk, REAL_ALPHA | REAL_BETA),
    ROW("cublas{C}{syrk,syrk3m}Ex", SYRK_EX, cublas_syrk),
    ROW("cublas{C}{herk,herk3m}Ex", SYRK_EX, cublas_syrk, REAL_ALPHA | REAL_BETA),
    ROW("cublas{S,D,C,Z}{syr2k_v2,syrkx}", SYR2K, cublas_syrk),
    ROW("cublas{C,Z}{her2k_v2,herkx}", SYR2K, cublas_syrk, REAL_BETA),
    ROW("cublas{S,D,C,Z}{symm,hemm}_v2", "handle side uplo m n alpha A lda B ldb beta C ldc", cublas_symm),
    ROW("cublas{S,D,C,Z}trsm_v2", TRSM, cublas_triangular_mm),
    ROW("cublas{S,D,C,Z}trsmBatched", TRSM " batchCount", cublas_triangular_mm, POINTER_ARRAYS),
    ROW("cublas{S,D,C,Z}trmm_v2", TRSM " C ldc", cublas_triangular_mm),

    // Extensions
    ROW("cublas{S,D,C,Z}geam", "handle transa transb m n alpha A lda beta B ldb C ldc", cublas_geam),
    ROW("cublas{S,D,C,Z}dgmm", "handle side m n A lda x incx C ldc", cublas_dgmm),
    ROW("cublas{S,D,C,Z}tpttr", "handle uplo n AP A lda", cublas_packing, UPDATES_A),
    ROW("cublas{S,D,C,Z}trttp", "handle uplo n A lda AP", cublas_packing),
    ROW("cublas{S,D,C,Z}getrfBatched", "handle n A lda pivots info batchCount", cublas_getrf, POINTER_ARRAYS),
    ROW("cublas{S,D,C,Z}getriBatched", "handle n A lda pivots C ldc info batchCount", cublas_getri, POINTER_ARRAYS),
    ROW("cublas{S,D,C,Z}matinvBatched", "handle n A lda C ldc info batchCount", cublas_getri, POINTER_ARRAYS),
    ROW("cublas{S,D,C,Z}getrsBatched", "handle transa n k A lda pivots B ldb _ batchCount", cublas_getrs, POINTER_ARRAYS),
    ROW("cublas{S,D,C,Z}geqrfBatched", "handle m n A lda C _ batchCount", cublas_geqrf, POINTER_ARRAYS),
    {0},
};
// clang-format on

static const struct parameter vocabulary[] = {CUBLAS_VOCABULARY(AS_PARAMETER){0}};
static const char *const queries[] = {
    [CUBLAS_GET_STREAM] = "cublasGetStream_v2", [CUBLAS_GET_POINTER_MODE] = "cublasGetPointerMode_v2", NULL};

const struct library cublas_library = {.file = "libcublas[.-]*", vocabulary, rows, queries, .has_64_forms = true};
