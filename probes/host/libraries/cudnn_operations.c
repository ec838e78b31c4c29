#include "host/libraries/cudnn_operations.h"

enum role_kind {
    PLAIN,
    IMAGE, // a window slides over it, whose size is the FILTER's, once for each of the FEATURES
    FILTER,
    FEATURES,
    KEYS,        // in attention, the keys and values
    ELEMENTWISE, // it is touched only where the operation that it is fused with needs it
    STATISTIC,   // training makes it, and inference may read it
    LIMITS,      // its values decide how much of every tensor is touched
};

struct role {
    int64_t attribute;
    const char *name;
    enum use use;
    enum role_kind kind;
};

// The attribute's name is CUDNN_ATTR_OPERATION_ and the first argument.
#define ROLE(attribute, number, name, use, kind) \
    { number, name, use, kind }

static const struct role roles[] = {
    {CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC, "the ragged offsets", MAY_READ, LIMITS},
    ROLE(CONVOLUTION_FORWARD_X, 704, "tensor x", READS, IMAGE),
    ROLE(CONVOLUTION_FORWARD_W, 703, "filter w", READS, FILTER),
    ROLE(CONVOLUTION_FORWARD_Y, 705, "tensor y", WRITES, FEATURES),
    ROLE(CONVOLUTION_BWD_DATA_W, 709, "filter w", READS, PLAIN),
    ROLE(CONVOLUTION_BWD_DATA_DY, 711, "tensor dy", READS, PLAIN),
    ROLE(CONVOLUTION_BWD_DATA_DX, 710, "tensor dx", WRITES, PLAIN),
    ROLE(CONVOLUTION_BWD_FILTER_X, 716, "tensor x", READS, IMAGE),
    ROLE(CONVOLUTION_BWD_FILTER_DY, 717, "tensor dy", READS, FEATURES),
    ROLE(CONVOLUTION_BWD_FILTER_DW, 715, "filter dw", WRITES, FILTER),
    ROLE(MATMUL_ADESC, 1520, "a product's matrix A", READS, PLAIN),
    ROLE(MATMUL_BDESC, 1521, "a product's matrix B", READS, KEYS),
    ROLE(MATMUL_CDESC, 1522, "a product's matrix C", WRITES, PLAIN),
    ROLE(MATMUL_GEMM_M_OVERRIDE_DESC, 1525, "the lengths", MAY_READ, LIMITS),
    ROLE(MATMUL_GEMM_N_OVERRIDE_DESC, 1526, "the lengths", MAY_READ, LIMITS),
    ROLE(MATMUL_GEMM_K_OVERRIDE_DESC, 1527, "the lengths", MAY_READ, LIMITS),
    ROLE(POINTWISE_XDESC, 751, "a pointwise input", READS, ELEMENTWISE),
    ROLE(POINTWISE_BDESC, 752, "a pointwise input", READS, ELEMENTWISE),
    ROLE(POINTWISE_TDESC, 758, "a pointwise input", READS, ELEMENTWISE),
    ROLE(POINTWISE_DYDESC, 757, "a pointwise input", READS, ELEMENTWISE),
    ROLE(POINTWISE_YDESC, 753, "a pointwise output", WRITES, ELEMENTWISE),
    ROLE(POINTWISE_DXDESC, 756, "a pointwise output", WRITES, ELEMENTWISE),
    ROLE(REDUCTION_XDESC, 1610, "a reduction's input", READS, ELEMENTWISE),
    ROLE(REDUCTION_YDESC, 1611, "a reduction's output", WRITES, ELEMENTWISE),
    ROLE(RESHAPE_XDESC, 2200, "a reshaped input", READS, ELEMENTWISE),
    ROLE(RESHAPE_YDESC, 2201, "a reshaped output", WRITES, ELEMENTWISE),
    ROLE(RNG_YDESC, 2310, "the random numbers", WRITES, ELEMENTWISE),
    ROLE(RNG_SEED, 2311, "the seed", MAY_READ, PLAIN),
    ROLE(RNG_OFFSET_DESC, 2313, "the seed's offset", MAY_READ, PLAIN),
    ROLE(GENSTATS_XDESC, 772, "tensor x", READS, PLAIN),
    ROLE(GENSTATS_SUMDESC, 773, "the sums", WRITES, PLAIN),
    ROLE(GENSTATS_SQSUMDESC, 774, "the sums of squares", WRITES, PLAIN),
    ROLE(RESAMPLE_FWD_XDESC, 1710, "tensor x", MAY_READ, PLAIN),
    ROLE(RESAMPLE_FWD_YDESC, 1711, "tensor y", WRITES, PLAIN),
    ROLE(RESAMPLE_FWD_IDXDESC, 1712, "the indices", MAY_WRITE, PLAIN),
    ROLE(RESAMPLE_BWD_DYDESC, 1721, "tensor dy", READS, PLAIN),
    ROLE(RESAMPLE_BWD_DXDESC, 1720, "tensor dx", WRITES, PLAIN),
    ROLE(RESAMPLE_BWD_IDXDESC, 1722, "the indices", MAY_READ, PLAIN),
    ROLE(RESAMPLE_BWD_XDESC, 1726, "tensor x", MAY_READ, PLAIN),
    ROLE(RESAMPLE_BWD_YDESC, 1727, "tensor y", MAY_READ, PLAIN),
    ROLE(CONCAT_INPUT_DESCS, 1801, "a concatenated input", MAY_READ, PLAIN),
    ROLE(CONCAT_OUTPUT_DESC, 1803, "the concatenation", MAY_WRITE, PLAIN),
    ROLE(NORM_FWD_XDESC, 2002, "tensor x", READS, PLAIN),
    ROLE(NORM_FWD_YDESC, 2013, "tensor y", WRITES, PLAIN),
    ROLE(NORM_FWD_SCALE_DESC, 2005, "the scale", READS, PLAIN),
    ROLE(NORM_FWD_BIAS_DESC, 2006, "the bias", READS, PLAIN),
    ROLE(NORM_FWD_MEAN_DESC, 2003, "the mean", WRITES, STATISTIC),
    ROLE(NORM_FWD_INV_VARIANCE_DESC, 2004, "the inverse variance", WRITES, STATISTIC),
    ROLE(NORM_FWD_EPSILON_DESC, 2007, "epsilon", MAY_READ, PLAIN),
    ROLE(NORM_FWD_EXP_AVG_FACTOR_DESC, 2008, "the momentum", MAY_READ, PLAIN),
    ROLE(NORM_FWD_INPUT_RUNNING_MEAN_DESC, 2009, "the running mean", READS, PLAIN),
    ROLE(NORM_FWD_INPUT_RUNNING_VAR_DESC, 2010, "the running variance", READS, PLAIN),
    ROLE(NORM_FWD_OUTPUT_RUNNING_MEAN_DESC, 2011, "the running mean", WRITES, PLAIN),
    ROLE(NORM_FWD_OUTPUT_RUNNING_VAR_DESC, 2012, "the running variance", WRITES, PLAIN),
    ROLE(NORM_BWD_XDESC, 2101, "tensor x", READS, PLAIN),
    ROLE(NORM_BWD_DYDESC, 2104, "tensor dy", READS, PLAIN),
    ROLE(NORM_BWD_DXDESC, 2109, "tensor dx", WRITES, PLAIN),
    ROLE(NORM_BWD_SCALE_DESC, 2105, "the scale", READS, PLAIN),
    ROLE(NORM_BWD_MEAN_DESC, 2102, "the mean", READS, PLAIN),
    ROLE(NORM_BWD_INV_VARIANCE_DESC, 2103, "the inverse variance", READS, PLAIN),
    ROLE(NORM_BWD_EPSILON_DESC, 2106, "epsilon", MAY_READ, PLAIN),
    ROLE(NORM_BWD_DSCALE_DESC, 2107, "the scale's gradient", WRITES, PLAIN),
    ROLE(NORM_BWD_DBIAS_DESC, 2108, "the bias's gradient", WRITES, PLAIN),
    ROLE(BLOCK_SCALE_QUANTIZE_XDESC, 2500, "tensor x", READS, PLAIN),
    ROLE(BLOCK_SCALE_QUANTIZE_YDESC, 2501, "tensor y", WRITES, PLAIN),
    ROLE(BLOCK_SCALE_QUANTIZE_SCALE_DESC, 2502, "the block scales", MAY_WRITE, PLAIN),
    ROLE(BLOCK_SCALE_DEQUANTIZE_XDESC, 2600, "tensor x", READS, PLAIN),
    ROLE(BLOCK_SCALE_DEQUANTIZE_YDESC, 2602, "tensor y", WRITES, PLAIN),
    ROLE(BLOCK_SCALE_DEQUANTIZE_SCALE_DESC, 2601, "the block scales", MAY_READ, PLAIN),
    ROLE(PAGED_CACHE_LOAD_CONTAINER_DESC, 1950, "the paged cache", MAY_READ, PLAIN),
    ROLE(PAGED_CACHE_LOAD_YDESC, 1951, "the loaded pages", MAY_WRITE, PLAIN),
    ROLE(PAGED_CACHE_LOAD_SEQUENCE_DESC, 1952, "the lengths", MAY_READ, LIMITS),
    ROLE(PAGED_CACHE_LOAD_PAGE_TABLE_DESC, 1953, "the page table", MAY_READ, PLAIN),
    ROLE(SDPA_FWD_QDESC, 2800, "the queries", READS, PLAIN),
    ROLE(SDPA_FWD_KDESC, 2801, "the keys", READS, PLAIN),
    ROLE(SDPA_FWD_VDESC, 2802, "the values", READS, PLAIN),
    ROLE(SDPA_FWD_ODESC, 2803, "the output", WRITES, PLAIN),
    ROLE(SDPA_FWD_STATSDESC, 2804, "the softmax statistics", WRITES, PLAIN),
    ROLE(SDPA_FWD_SCALEDESC, 2805, "the scale", READS, PLAIN),
    ROLE(SDPA_FWD_BLOCK_MASK_DESC, 2806, "the block mask", MAY_READ, LIMITS),
    ROLE(SDPA_FWD_PAGE_TABLE_KDESC, 2807, "the page table", MAY_READ, LIMITS),
    ROLE(SDPA_FWD_PAGE_TABLE_VDESC, 2808, "the page table", MAY_READ, LIMITS),
    ROLE(SDPA_FWD_SEQ_LEN_QDESC, 2809, "the lengths", MAY_READ, LIMITS),
    ROLE(SDPA_FWD_SEQ_LEN_KVDESC, 2810, "the lengths", MAY_READ, LIMITS),
    ROLE(SDPA_BWD_QDESC, 2851, "the queries", READS, PLAIN),
    ROLE(SDPA_BWD_KDESC, 2852, "the keys", READS, PLAIN),
    ROLE(SDPA_BWD_VDESC, 2853, "the values", READS, PLAIN),
    ROLE(SDPA_BWD_ODESC, 2854, "the output", READS, PLAIN),
    ROLE(SDPA_BWD_DODDESC, 2862, "the output's gradient", READS, PLAIN),
    ROLE(SDPA_BWD_STATSDESC, 2855, "the softmax statistics", READS, PLAIN),
    ROLE(SDPA_BWD_SCALEDESC, 2856, "the scale", READS, PLAIN),
    ROLE(SDPA_BWD_DQDESC, 2859, "the queries' gradient", WRITES, PLAIN),
    ROLE(SDPA_BWD_DKDESC, 2860, "the keys' gradient", WRITES, PLAIN),
    ROLE(SDPA_BWD_DVDESC, 2861, "the values' gradient", WRITES, PLAIN),
    ROLE(SDPA_BWD_SEQ_LEN_QDESC, 2857, "the lengths", MAY_READ, LIMITS),
    ROLE(SDPA_BWD_SEQ_LEN_KVDESC, 2858, "the lengths", MAY_READ, LIMITS),
};

static const struct role *role_of(const struct graph_member *member) {
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (roles[i].attribute == member->attribute)
            return &roles[i];
    return NULL;
}

static const struct tensor *member_of_kind(const struct graph_operation *operation, enum role_kind kind) {
    ARRAY_EACH (member, operation->members)
        if (role_of(member) && role_of(member)->kind == kind)
            return &member->tensor.shape;
    return NULL;
}

// Returns whether all of the image is read.
static bool narrow_image(const struct graph_operation *operation, struct tensor *image) {
    const struct tensor *filter = member_of_kind(operation, FILTER), *features = member_of_kind(operation, FEATURES);
    struct window window = operation->window;
    for (unsigned axis = FIRST_SPATIAL_AXIS; filter && axis < filter->rank; axis++)
        window.size[axis - FIRST_SPATIAL_AXIS] = filter->axes[axis].size;
    return window_narrow(&window, filter && features ? features : &(struct tensor){0}, image);
}

// What lets an engine skip parts of tensors.
struct survey {
    bool depends_on_data;
    bool skips_pixels;     // of a virtual image, and so of what is fused into it
    int64_t queries, keys; // of attention scores that are masked by position, or 0
};

static void survey_operation(struct survey *survey, const struct graph_operation *operation) {
    ARRAY_EACH (member, operation->members) {
        const struct role *role = role_of(member);
        struct tensor shape = member->tensor.shape;
        survey->depends_on_data |= !role || role->kind == LIMITS;
        if (role && role->kind == IMAGE && member->tensor.is_virtual)
            survey->skips_pixels |= !narrow_image(operation, &shape);
        if (operation->makes_indices && shape.rank >= 2) {
            survey->queries = shape.axes[shape.rank - 2].size;
            survey->keys = shape.axes[shape.rank - 1].size;
        }
    }
}

// Masked tiles of the scores are skipped, and with them their part of a bias. Keys that no query may see are skipped
// too, but a mask of a square leaves each key its own query.
static enum use use_of(const struct role *role, const struct graph_operation *operation, const struct tensor *shape,
                       const struct survey *survey) {
    bool follows_scores = survey->keys && shape->rank && shape->axes[shape->rank - 1].size == survey->keys;
    if (role->kind == STATISTIC && operation->is_inference)
        return MAY_READ;
    if (operation->makes_indices && role->use == READS)
        return MAY_READ;
    bool skipped = role->kind == KEYS          ? survey->queries != survey->keys
                   : role->kind == ELEMENTWISE ? follows_scores || (survey->skips_pixels && role->use == READS)
                                               : false;
    return sure_if(!skipped && !survey->depends_on_data, role->use);
}

static void add_shape(struct graph_operands *operands, int64_t uid, const char *name, enum use use,
                      const struct tensor *shape) {
    struct tensor_regions regions = tensor_regions(shape);
    ARRAY_PUSH(operands->all, (struct graph_operand){uid, name, regions.part, use});
    if (!regions.exact)
        ARRAY_PUSH(operands->all, (struct graph_operand){uid, name, regions.cover, sure_if(false, use)});
}

static void add_member(struct graph_operands *operands, const struct graph_operation *operation,
                       const struct graph_member *member, const struct survey *survey) {
    const struct graph_tensor *tensor = &member->tensor;
    const struct role *role = role_of(member);
    if (tensor->is_virtual)
        return;
    if (tensor->is_by_value) {
        ARRAY_PUSH(operands->all, (struct graph_operand){.uid = tensor->uid});
        return;
    }
    if (!role || !tensor->shape.element_bits || tensor->is_irregular)
        return;
    struct tensor touched = tensor->shape;
    if (role->kind == IMAGE && !narrow_image(operation, &touched))
        add_shape(operands, tensor->uid, role->name, MAY_READ, &tensor->shape);
    add_shape(operands, tensor->uid, role->name, use_of(role, operation, &tensor->shape, survey), &touched);
}

struct graph_operands *graph_operands_create(const struct graph_operation *const *operations, size_t count) {
    struct graph_operands *operands = NEW(struct graph_operands);
    struct survey survey = {0};
    operands->references = 1;
    for (size_t i = 0; i < count; i++)
        survey_operation(&survey, operations[i]);
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (member, operations[i]->members)
            add_member(operands, operations[i], member, &survey);
    return operands;
}

struct graph_operands *graph_operands_keep(struct graph_operands *operands) {
    if (operands)
        operands->references++;
    return operands;
}

void graph_operands_release(struct graph_operands *operands) {
    if (!operands || --operands->references)
        return;
    ARRAY_FREE(operands->all);
    free(operands);
}
