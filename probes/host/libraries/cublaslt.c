// The rows of cuBLASLt. Its descriptors are plain structs that a program may copy, so they are asked at each call, and
// for no more than that call needs.
#include "host/libraries/invocation.h"

// clang-format off
#define VOCABULARY(X)                                                                                    \
    X(desc, WORD) X(alpha, WORD) X(beta, WORD) X(A, WORD) X(Adesc, WORD) X(B, WORD) X(Bdesc, WORD)       \
    X(C, WORD) X(Cdesc, WORD) X(D, WORD) X(Ddesc, WORD) X(workspace, WORD) X(workspaceSize, WORD) X(stream, WORD)

enum {
    CUBLASLT_MATRIX_LAYOUT_TYPE = 0, CUBLASLT_MATRIX_LAYOUT_ORDER = 1, CUBLASLT_MATRIX_LAYOUT_ROWS = 2,
    CUBLASLT_MATRIX_LAYOUT_COLS = 3, CUBLASLT_MATRIX_LAYOUT_LD = 4, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 5,
    CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET = 6, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET = 7,
    CUBLASLT_MATRIX_LAYOUT_BATCH_MODE = 8,

    CUBLASLT_MATMUL_DESC_SCALE_TYPE = 1, CUBLASLT_MATMUL_DESC_POINTER_MODE = 2, CUBLASLT_MATMUL_DESC_FILL_MODE = 6,
    CUBLASLT_MATMUL_DESC_EPILOGUE = 7, CUBLASLT_MATMUL_DESC_BIAS_POINTER = 8, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE = 10,
    CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER = 11, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD = 12,
    CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE = 13, CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE = 14,
    CUBLASLT_MATMUL_DESC_A_SCALE_POINTER = 17, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER = 18,
    CUBLASLT_MATMUL_DESC_C_SCALE_POINTER = 19, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER = 20,
    CUBLASLT_MATMUL_DESC_AMAX_D_POINTER = 21, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE = 22,
    CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER = 23, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER = 24,
    CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE = 26, CUBLASLT_MATMUL_DESC_A_SCALE_MODE = 31,
    CUBLASLT_MATMUL_DESC_B_SCALE_MODE = 32, CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER = 36,
    CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE = 37,
    CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE = 0, CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE = 1,

    CUBLASLT_ORDER_ROW = 1, CUBLASLT_BATCH_MODE_POINTER_ARRAY = 1,
    CUBLASLT_POINTER_MODE_HOST = 0, CUBLASLT_POINTER_MODE_DEVICE = 1, CUBLASLT_POINTER_MODE_DEVICE_VECTOR = 2,
    CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO = 3, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST = 4,
    CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F = 0, CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 = 1,
    CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0 = 2, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F = 3,
    CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F = 4, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F = 5,
    CUBLASLT_EPILOGUE_DEFAULT = 1,
    CUBLASLT_EPILOGUE_RELU = 2, CUBLASLT_EPILOGUE_BIAS = 4, CUBLASLT_EPILOGUE_BGRADA = 256, CUBLASLT_EPILOGUE_BGRADB = 512,
};
// clang-format on

// The other bits that the epilogues are made of.
enum { EPILOGUE_DRELU = 8, EPILOGUE_BGRAD = 16, EPILOGUE_DGELU = 64, EPILOGUE_AUX = 128, EPILOGUE_LIMIT = 1024 };
enum { LAYOUT, MATMUL, TRANSFORM };

struct arguments {
    VOCABULARY(AS_MEMBER)
};

struct descriptor {
    struct invocation *invocation;
    unsigned query;
    int64_t handle;
};

static int64_t attribute32(struct descriptor of, int attribute) {
    int32_t value = 0;
    size_t written;
    (void)ASK(of.invocation, of.query, of.handle, attribute, &value, sizeof value, &written);
    return value;
}

static int64_t attribute64(struct descriptor of, int attribute) {
    int64_t value = 0;
    size_t written;
    (void)ASK(of.invocation, of.query, of.handle, attribute, &value, sizeof value, &written);
    return value;
}

// For one that came with CUDA 12.8 or later, and is 0 where it is unknown.
static int64_t recent_attribute(struct descriptor of, int attribute, int64_t (*get)(struct descriptor, int)) {
    uint32_t flags = of.invocation->call.flags;
    int64_t value = get(of, attribute);
    of.invocation->call.flags = flags;
    return value;
}

struct layout {
    struct matrix matrix; // as it is stored
    int64_t rows, columns;
    int64_t plane; // the distance to the imaginary parts, if they lie apart
    bool tiled;
};

static bool may_be_complex(int64_t type) {
    enum { CUDA_C_32F = 4, CUDA_C_8I = 7, CUDA_C_16BF = 15 };
    return (type >= CUDA_C_32F && type <= CUDA_C_8I) || type == CUDA_C_16BF;
}

// `batches` is 0 if it is not known yet.
static struct layout layout_of(struct invocation *invocation, int64_t handle, int64_t batches) {
    enum { TILE_COLUMNS = 32 };
    struct descriptor of = {invocation, LAYOUT, handle};
    int64_t type = attribute32(of, CUBLASLT_MATRIX_LAYOUT_TYPE), order = attribute32(of, CUBLASLT_MATRIX_LAYOUT_ORDER);
    struct layout layout = {.rows = attribute64(of, CUBLASLT_MATRIX_LAYOUT_ROWS),
                            .columns = attribute64(of, CUBLASLT_MATRIX_LAYOUT_COLS),
                            .plane = may_be_complex(type) ? attribute64(of, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET) : 0,
                            .tiled = order > CUBLASLT_ORDER_ROW};
    struct matrix matrix = {0, data_type_bits(type) / (layout.plane ? 2 : 1), layout.rows, layout.columns,
                            .ld = attribute64(of, CUBLASLT_MATRIX_LAYOUT_LD)};
    matrix.batch.count = batches ? batches : attribute32(of, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
    matrix.batch.stride = matrix.batch.count > 1 ? attribute64(of, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) : 0;
    matrix.batch.of_pointers =
        recent_attribute(of, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, attribute32) == CUBLASLT_BATCH_MODE_POINTER_ARRAY;
    if (layout.tiled) {
        matrix.rows = matrix.ld;
        matrix.columns = (layout.columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    }
    layout.matrix = transposed_if(order == CUBLASLT_ORDER_ROW, matrix);
    return layout;
}

// Tiles may be padded, but for their first element.
static void add_laid_out(struct invocation *invocation, const char *name, enum use use, int64_t address,
                         const struct layout *layout) {
    struct matrix matrix = layout->matrix;
    matrix.address = address;
    if (layout->tiled && !matrix.batch.of_pointers && layout->rows && layout->columns)
        add_array(invocation, name, use, address, matrix.bits, 1);
    add_matrix(invocation, name, sure_if(!layout->tiled, use), matrix);
    matrix.address += layout->plane;
    if (layout->plane && address)
        add_matrix(invocation, name, use, matrix);
}

struct product {
    struct descriptor desc;
    struct layout A, B, D;
    int64_t batches;
    enum use reads, writes;
};

static void add_per_row(const struct product *product, const char *name, enum use use, struct matrix vector,
                        int stride_attribute) {
    vector.columns = 1;
    vector.batch.count = product->batches;
    vector.batch.stride = product->batches > 1 ? attribute64(product->desc, stride_attribute) : 0;
    add_matrix(product->desc.invocation, name, use, vector);
}

// Returns beta.
static enum scalar take_factors(struct product *product, const struct arguments *a) {
    struct invocation *invocation = product->desc.invocation;
    int64_t mode = attribute32(product->desc, CUBLASLT_MATMUL_DESC_POINTER_MODE);
    int64_t bits = data_type_bits(attribute32(product->desc, CUBLASLT_MATMUL_DESC_SCALE_TYPE));
    enum scalar alpha = SCALAR_ON_DEVICE, beta = SCALAR_ON_DEVICE;
    if (mode <= CUBLASLT_POINTER_MODE_DEVICE)
        alpha = take_scalar(invocation, "alpha", a->alpha, bits, mode == CUBLASLT_POINTER_MODE_DEVICE);
    else if (mode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)
        add_per_row(product, "alpha", READS, (struct matrix){a->alpha, bits, .rows = product->D.rows},
                    CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE);
    else
        give_up(invocation);
    if (mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR)
        add_array(invocation, "beta", READS, a->beta, bits, product->D.rows);
    else if (mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO)
        beta = SCALAR_ZERO;
    else if (mode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)
        beta = take_scalar(invocation, "beta", a->beta, bits, mode == CUBLASLT_POINTER_MODE_DEVICE);
    product->reads = sure_if(alpha != SCALAR_ZERO, READS);
    bool forms_product = alpha != SCALAR_ZERO && product->A.rows && product->A.columns;
    product->writes = sure_if(forms_product || beta == SCALAR_ZERO || a->C != a->D, WRITES);
    return beta;
}

// Unless it is given a type it has the output's, or 16 bits or more if that is an integer or the inputs are narrow.
static void add_bias(const struct product *product, int64_t epilogue) {
    struct descriptor desc = product->desc;
    int64_t type = attribute32(desc, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
    bool defaults_apart = type < 0 && product->A.matrix.bits <= 8 && product->D.matrix.bits != 16;
    enum use use = epilogue & CUBLASLT_EPILOGUE_BIAS ? READS : WRITES;
    const char *name = use == READS ? "the bias" : "the bias gradient";
    struct matrix bias = {attribute64(desc, CUBLASLT_MATMUL_DESC_BIAS_POINTER),
                          type >= 0        ? data_type_bits(type)
                          : defaults_apart ? 16
                                           : product->D.matrix.bits,
                          .rows = epilogue & CUBLASLT_EPILOGUE_BGRADB ? product->D.columns : product->D.rows};
    add_per_row(product, name, use, bias, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE);
    bias.bits = 32;
    if (defaults_apart && product->D.matrix.bits == 8)
        add_per_row(product, name, sure_if(false, use), bias, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE);
}

// A ReLU keeps a bit for each element, which it may store in whole words. Some kernels fill an auxiliary matrix that
// the descriptor names even if the epilogue has none.
static void add_auxiliary(const struct product *product, int64_t epilogue) {
    enum { MASK_ALIGNMENT = 128 };
    struct descriptor desc = product->desc;
    int64_t address = attribute64(desc, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER);
    if (!address)
        return;
    bool is_mask = epilogue & EPILOGUE_AUX && epilogue & (CUBLASLT_EPILOGUE_RELU | EPILOGUE_DRELU);
    enum use use = sure_if(epilogue & EPILOGUE_AUX, epilogue & (EPILOGUE_DRELU | EPILOGUE_DGELU) ? READS : WRITES);
    int64_t type = attribute32(desc, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE);
    struct matrix aux = {address,
                         is_mask     ? 1
                         : type >= 0 ? data_type_bits(type)
                                     : product->D.matrix.bits,
                         product->D.rows,
                         product->D.columns,
                         attribute64(desc, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD),
                         {product->batches, attribute64(desc, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE), false}};
    aux.rows = epilogue & EPILOGUE_AUX ? aux.rows : aux.ld;
    add_matrix(desc.invocation, "the auxiliary matrix", use, aux);
    if (is_mask && aux.rows % MASK_ALIGNMENT) {
        aux.rows += MASK_ALIGNMENT - aux.rows % MASK_ALIGNMENT;
        add_matrix(desc.invocation, "the auxiliary matrix", sure_if(false, use), aux);
    }
}

static int64_t blocks_of(int64_t size, int64_t block) {
    return (size + block - 1) / block;
}

// The bytes that bound a matrix's block scales, whose tables are padded to multiples of 4 along the stored columns
// and, for the narrow scales, of 128 across them. Returns 0 for another mode.
static int64_t block_scale_bytes(int64_t mode, const struct matrix *matrix) {
    int64_t inner = matrix->rows, outer = matrix->columns;
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 || mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0) {
        int64_t block = mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3 ? 16 : 32;
        return 4 * blocks_of(inner, 4 * block) * 128 * blocks_of(outer, 128);
    }
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F)
        return 4 * blocks_of(inner, 128) * 4 * blocks_of(outer, 4);
    return mode == CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F ? 4 * 4 * blocks_of(inner, 512) * blocks_of(outer, 128)
                                                               : 0;
}

struct scale {
    const char *name;
    int pointer_attribute, mode_attribute;
    enum use use;
    const struct layout *scaled;
    int64_t outer_length;
};

static void add_scale(const struct product *product, struct scale scale) {
    struct invocation *invocation = product->desc.invocation;
    int64_t address = recent_attribute(product->desc, scale.pointer_attribute, attribute64);
    int64_t mode = address && scale.scaled ? recent_attribute(product->desc, scale.mode_attribute, attribute32) : 0;
    if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F || mode == CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F) {
        add_array(invocation, scale.name, scale.use, address, 32, mode ? scale.outer_length : 1);
        return;
    }
    int64_t bytes = block_scale_bytes(mode, &scale.scaled->matrix) * product->batches;
    add_array(invocation, scale.name, scale.use, address, 8, 1);
    add_array(invocation, scale.name, sure_if(false, scale.use), address, 8, bytes);
    if (!bytes)
        give_up(invocation);
}

// Only products of 8 bits or fewer take them. A scale for a wider matrix may be ignored.
static void add_scales(const struct product *product) {
    bool narrow_output = product->D.matrix.bits <= 8;
    const struct scale scales[] = {
        {"the scale of A", CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, CUBLASLT_MATMUL_DESC_A_SCALE_MODE, product->reads,
         &product->A, product->D.rows},
        {"the scale of B", CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, CUBLASLT_MATMUL_DESC_B_SCALE_MODE, product->reads,
         &product->B, product->D.columns},
        {"the scale of C", CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, .use = MAY_READ},
        {"the scale of D", CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, .use = sure_if(narrow_output, READS)},
        {"the maximum of D", CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, .use = sure_if(narrow_output, WRITES)},
        {"the output scale of D", CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER, CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE,
         WRITES, &product->D, 1},
        {"the auxiliary scale", CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, .use = MAY_READ},
        {"the auxiliary maximum", CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, .use = MAY_WRITE},
    };
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        add_scale(product, scales[i]);
}

static void describe_matmul(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    if (!a->desc || !a->Adesc || !a->Bdesc || !a->Cdesc || !a->Ddesc)
        return;
    set_stream(invocation, a->stream);
    struct product product = {{invocation, MATMUL, a->desc}, .D = layout_of(invocation, a->Ddesc, 0)};
    product.batches = product.D.matrix.batch.count > 1 ? product.D.matrix.batch.count : 1;
    product.A = layout_of(invocation, a->Adesc, product.batches > 1 ? 0 : 1);
    product.B = layout_of(invocation, a->Bdesc, product.batches > 1 ? 0 : 1);
    enum scalar beta = take_factors(&product, a);
    add_laid_out(invocation, "matrix A", product.reads, a->A, &product.A);
    add_laid_out(invocation, "matrix B", product.reads, a->B, &product.B);
    if (beta != SCALAR_ZERO && a->C != a->D) {
        struct layout C =
            a->Cdesc == a->Ddesc ? product.D : layout_of(invocation, a->Cdesc, product.batches > 1 ? 0 : 1);
        add_laid_out(invocation, "matrix C", sure_if(beta == SCALAR_OTHER, READS), a->C, &C);
    }
    bool may_be_triangle =
        product.D.rows == product.D.columns && attribute32(product.desc, CUBLASLT_MATMUL_DESC_FILL_MODE) != FILL_FULL;
    add_laid_out(invocation, "matrix D", sure_if(!may_be_triangle, product.writes), a->D, &product.D);
    int64_t epilogue = attribute32(product.desc, CUBLASLT_MATMUL_DESC_EPILOGUE);
    if (epilogue >= EPILOGUE_LIMIT)
        give_up(invocation);
    else if (epilogue & (CUBLASLT_EPILOGUE_BIAS | EPILOGUE_BGRAD | CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB))
        add_bias(&product, epilogue);
    if (epilogue < EPILOGUE_LIMIT && epilogue > CUBLASLT_EPILOGUE_DEFAULT)
        add_auxiliary(&product, epilogue);
    if (product.A.matrix.bits <= 8)
        add_scales(&product);
    add_workspace(invocation, "the workspace", RELAYED, a->workspace, a->workspaceSize);
}

static void add_transformed(struct invocation *invocation, const char *name, enum use use, int64_t address,
                            int64_t handle) {
    if (!address || !handle)
        return;
    struct layout layout = layout_of(invocation, handle, 0);
    // The stride of planar batches is documented to be read wrongly here, until a release mends it.
    if (layout.plane && layout.matrix.batch.count > 1)
        give_up(invocation);
    else
        add_laid_out(invocation, name, use, address, &layout);
}

static void describe_transform(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    struct descriptor desc = {invocation, TRANSFORM, a->desc};
    if (!a->desc)
        return;
    set_stream(invocation, a->stream);
    bool on_device = attribute32(desc, CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE) != CUBLASLT_POINTER_MODE_HOST;
    int64_t bits = data_type_bits(attribute32(desc, CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE));
    enum scalar alpha = take_scalar(invocation, "alpha", a->A ? a->alpha : 0, bits, on_device);
    enum scalar beta = take_scalar(invocation, "beta", a->B ? a->beta : 0, bits, on_device);
    add_transformed(invocation, "matrix A", sure_if(alpha == SCALAR_OTHER && a->alpha, READS), a->A, a->Adesc);
    add_transformed(invocation, "matrix B", sure_if(beta == SCALAR_OTHER && a->beta, READS), a->B, a->Bdesc);
    add_transformed(invocation, "matrix C", WRITES, a->C, a->Cdesc);
}

static const struct row rows[] = {
    ROW("cublasLtMatmul", "_ desc alpha A Adesc B Bdesc beta C Cdesc D Ddesc _ workspace workspaceSize stream",
        describe_matmul),
    ROW("cublasLtMatrixTransform", "_ desc alpha A Adesc beta B Bdesc C Cdesc stream", describe_transform),
    {0},
};

static const struct parameter vocabulary[] = {VOCABULARY(AS_PARAMETER){0}};
static const char *const queries[] = {[LAYOUT] = "cublasLtMatrixLayoutGetAttribute",
                                      [MATMUL] = "cublasLtMatmulDescGetAttribute",
                                      [TRANSFORM] = "cublasLtMatrixTransformDescGetAttribute",
                                      NULL};

const struct library cublaslt_library = {.file = "libcublasLt[.-]*", vocabulary, rows, queries};
