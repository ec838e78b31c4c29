#include "host/libraries/cudnn_tensors.h"

// clang-format off
enum {
    CUDNN_DATA_FLOAT = 0, CUDNN_DATA_DOUBLE = 1, CUDNN_DATA_HALF = 2, CUDNN_DATA_INT8 = 3, CUDNN_DATA_INT32 = 4,
    CUDNN_DATA_UINT8 = 6, CUDNN_DATA_BFLOAT16 = 9, CUDNN_DATA_INT64 = 10, CUDNN_DATA_BOOLEAN = 11,
    CUDNN_DATA_FP8_E4M3 = 12, CUDNN_DATA_FP8_E5M2 = 13, CUDNN_DATA_FP8_E8M0 = 15, CUDNN_DATA_FP4_E2M1 = 16,
    CUDNN_DATA_INT4 = 17, CUDNN_DATA_UINT4 = 18, CUDNN_DATA_UINT32 = 19,
};

// The vector types are left out, as their strides count now vectors and now elements, and so are booleans, which some
// engines pack.
static const uint8_t type_bits[] = {
    [CUDNN_DATA_FP4_E2M1] = 4, [CUDNN_DATA_INT4] = 4, [CUDNN_DATA_UINT4] = 4, [CUDNN_DATA_BOOLEAN] = 0,
    [CUDNN_DATA_INT8] = 8, [CUDNN_DATA_UINT8] = 8, [CUDNN_DATA_FP8_E4M3] = 8, [CUDNN_DATA_FP8_E5M2] = 8,
    [CUDNN_DATA_FP8_E8M0] = 8, [CUDNN_DATA_HALF] = 16, [CUDNN_DATA_BFLOAT16] = 16,
    [CUDNN_DATA_FLOAT] = 32, [CUDNN_DATA_INT32] = 32, [CUDNN_DATA_UINT32] = 32,
    [CUDNN_DATA_DOUBLE] = 64, [CUDNN_DATA_INT64] = 64,
};
// clang-format on

unsigned cudnn_type_bits(int64_t type) {
    return (uint64_t)type < COUNT_OF(type_bits) ? type_bits[type] : 0;
}

// Windows that leave no gap read all up to the end of the last. Of others, one element of each is sure: the first that
// is not padding in the first window.
bool window_narrow(const struct window *window, const struct tensor *output, struct tensor *image) {
    bool whole = true;
    for (unsigned axis = FIRST_SPATIAL_AXIS; axis < image->rank; axis++) {
        unsigned at = axis - FIRST_SPATIAL_AXIS;
        struct tensor_axis *along = &image->axes[axis];
        int64_t size = window->size[at], padding = window->padding[at], stride = window->stride[at];
        int64_t dilation = window->dilation[at] > 1 ? window->dilation[at] : 1, windows = output->axes[axis].size;
        int64_t count = (windows - 1) * stride - padding + (size - 1) * dilation + 1, available = along->size;
        bool gapless = dilation == 1 ? size >= stride : stride == 1 && windows >= dilation;
        if (axis >= output->rank || stride <= 0 || padding < 0) {
            count = 0;
        } else if (!gapless) {
            int64_t tap = (padding + dilation - 1) / dilation, first = tap * dilation - padding;
            count = tap < size && first < along->size ? windows : 0;
            available = (along->size - 1 - first) / stride + 1;
            image->address += (uint64_t)(first * along->stride) * image->element_bits / 8;
            along->stride *= stride;
        }
        count = count < available ? count : available;
        whole &= count == along->size;
        along->size = count;
    }
    return whole;
}
