// Tensor maps, whose bytes are opaque: each is sent with the tensor that it was encoded for.
#include "base/array.h"
#include "base/tensor.h"
#include "cuda/decoders.h"

// In the order of CUtensorMapDataType. The last three pack 16 values into 8 bytes, 8 bytes and 12.
static const uint8_t element_bits[] = {8, 16, 32, 32, 64, 64, 16, 32, 64, 16, 32, 32, 32, 4, 4, 6};

static __thread unsigned char before_replacement[TENSOR_MAP_SIZE];

static void send(const CUtensorMap *map, struct region region, const void *former) {
    struct tensor_map_record record = {
        {.type = RECORD_TENSOR_MAP}, .region = region, .count = former ? TENSOR_MAP_SIZE : 0};
    memcpy(record.bytes, map, sizeof record.bytes);
    streamsan_emit(&record.head, sizeof record, former, record.count);
}

// The encoding calls all start alike. Strides are in bytes, and the first dimension has none.
// In an interleaved layout that dimension is cut into groups, so only the whole span is a safe bound.
void encode_tensor_map(struct api_call *api) {
    const cuTensorMapEncodeTiled_params *p = api->parameters;
    CUtensorMapInterleave interleave = *(const CUtensorMapInterleave *)((const char *)p + api->decoder->detail);
    if ((size_t)p->tensorDataType >= COUNT_OF(element_bits) || p->tensorRank > TENSOR_RANK_MAX)
        return;
    struct tensor tensor = {HANDLE(p->globalAddress), 8, .rank = p->tensorRank};
    tensor.axes[0] = (struct tensor_axis){(int64_t)(p->globalDim[0] * element_bits[p->tensorDataType] + 7) / 8, 1};
    for (unsigned axis = 1; axis < p->tensorRank; axis++)
        tensor.axes[axis] = (struct tensor_axis){(int64_t)p->globalDim[axis], (int64_t)p->globalStrides[axis - 1]};
    struct region cover = tensor_regions(&tensor).cover;
    if (interleave != CU_TENSOR_MAP_INTERLEAVE_NONE && p->tensorRank > 1)
        cover = region_of_range(cover.start, p->globalDim[p->tensorRank - 1] * p->globalStrides[p->tensorRank - 2]);
    send(p->tensorMap, cover, NULL);
}

void enter_replace_tensor_address(struct api_call *api) {
    const cuTensorMapReplaceAddress_params *p = api->parameters;
    if (p->tensorMap)
        memcpy(before_replacement, p->tensorMap, sizeof before_replacement);
}

void replace_tensor_address(struct api_call *api) {
    const cuTensorMapReplaceAddress_params *p = api->parameters;
    send(p->tensorMap, region_of_range(HANDLE(p->globalAddress), 0), before_replacement);
}
