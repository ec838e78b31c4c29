// Copies and memsets of every shape. Each becomes a list of operands, classed by what the driver says of the memory.
#include "base/array.h"
#include "cuda/later_calls.h"
#include "cuda/work.h"

struct box {
    uint64_t width, height, depth; // the width is in bytes
};

struct pointer_facts {
    CUcontext context;
    enum memory_kind memory;
    bool waits;
};

// One end of a copy.
struct place {
    uint64_t address; // unless it is an array
    CUarray array;
    uint64_t x, y, z;
    uint64_t pitch, rows; // of a row, in bytes; in a layer
    bool on_device;       // the call says so, which counts if the driver does not know the address
    CUcontext context;
    uint32_t flags;
    const struct pointer_facts *facts; // if the driver has been asked already
};

size_t format_element_size(CUarray_format format, unsigned channels) {
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return channels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4 * channels;
    default:
        return 0;
    }
}

static struct pointer_facts ask_about(uint64_t address, bool on_device) {
    unsigned type = 0, managed = 0, waits = 0;
    CUcontext context = NULL;
    CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                       CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, CU_POINTER_ATTRIBUTE_CONTEXT};
    void *answers[] = {&type, &managed, &waits, &context};
    enum memory_kind memory = on_device ? MEMORY_DEVICE : MEMORY_PAGEABLE;
    if (DRIVER_ASK(pointer_attributes, COUNT_OF(questions), questions, answers, address) && type)
        memory = managed ? MEMORY_MANAGED : type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED : MEMORY_DEVICE;
    return (struct pointer_facts){context, memory, waits};
}

static void classify(struct operand_item *operand, const struct place *place) {
    struct pointer_facts facts = place->facts ? *place->facts : ask_about(operand->region.start, place->on_device);
    operand->memory = facts.memory;
    operand->context = HANDLE(place->context ? place->context : facts.context);
    operand->flags |= facts.waits ? OPERAND_SYNC_MEMOPS : 0;
}

// Such memory has no context of its own, and a plain copy's ordering depends on whether it leaves the device.
static bool is_on_current_device(CUdeviceptr address) {
    CUpointer_attribute question = CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL;
    CUdevice own = -1, current;
    return DRIVER_ASK(pointer_attributes, 1, &question, &(void *){&own}, address) &&
           DRIVER_ASK(current_device, &current) && own == current;
}

static void add_operand(enum access_mode mode, struct place place, struct box box) {
    if (!box.width || !box.height || !box.depth)
        return;
    uint64_t pitch = place.array ? 1ULL << ARRAY_ROW_SHIFT : place.pitch;
    uint64_t layer = place.array ? 1ULL << ARRAY_LAYER_SHIFT : place.pitch * place.rows;
    struct operand_item operand = {
        .region = {(place.array ? 0 : place.address) + place.x + place.y * pitch + place.z * layer,
                   box.width,
                   {{pitch, box.height}, {layer, box.depth}}},
        .array = HANDLE(place.array),
        .context = HANDLE(place.context),
        .mode = mode,
        .memory = MEMORY_ARRAY,
        .flags = place.flags,
    };
    if (!place.array)
        classify(&operand, &place);
    unsigned context_flags;
    struct transfer_record *record = work_latest();
    bool is_plain = !(record->call.flags & TRANSFER_ASYNC);
    if (is_plain && DRIVER_ASK(context_flags, &context_flags) && context_flags & CU_CTX_SYNC_MEMOPS)
        operand.flags |= OPERAND_SYNC_MEMOPS;
    if (is_plain && operand.memory == MEMORY_DEVICE && !operand.context && is_on_current_device(operand.region.start))
        operand.context = record->call.context;
    record->count++;
    memcpy(work_extend(sizeof operand), &operand, sizeof operand);
}

static void add_copy(struct place from, struct place to, struct box box) {
    add_operand(ACCESS_READ, from, box);
    add_operand(ACCESS_WRITE, to, box);
}

static void start_in(struct api_call *api, uint64_t stream, uint32_t flags) {
    work_add(api, RECORD_TRANSFER, sizeof(struct transfer_record), stream, flags);
}

static void start(struct api_call *api, uint32_t flags) {
    start_in(api, api_stream(api), flags | (api->decoder->stream_end ? TRANSFER_ASYNC : 0));
}

static void submit_copy(struct api_call *api, uint32_t flags, struct place from, struct place to, struct box box) {
    start(api, flags);
    add_copy(from, to, box);
    work_submit(api, api_stream(api));
}

static struct box line(uint64_t bytes) {
    return (struct box){bytes, 1, 1};
}

// From a linear copy's entry to its exit.
static __thread struct pointer_facts linear_source, linear_target;

static bool may_block(enum memory_kind from, enum memory_kind to) {
    return !(from == MEMORY_DEVICE && (to == MEMORY_DEVICE || to == MEMORY_PINNED)) &&
           !(from == MEMORY_PINNED && to == MEMORY_DEVICE);
}

// These are most of a program's copies, and one that only queues its work needs no record of its beginning.
void enter_linear_copy(struct api_call *api) {
    const cuMemcpy_params *p = api->parameters;
    linear_source = ask_about(p->src, api->decoder->flags & SOURCE_ON_DEVICE);
    linear_target = ask_about(p->dst, api->decoder->flags & TARGET_ON_DEVICE);
    if (!api->decoder->stream_end || may_block(linear_source.memory, linear_target.memory))
        enter_copy(api);
}

void copy_linear(struct api_call *api) {
    const cuMemcpy_params *p = api->parameters;
    submit_copy(api, 0, (struct place){.address = p->src, .facts = &linear_source},
                (struct place){.address = p->dst, .facts = &linear_target}, line(p->ByteCount));
}

void copy_peer(struct api_call *api) {
    const cuMemcpyPeer_params *p = api->parameters;
    submit_copy(
        api, TRANSFER_PEER, (struct place){.address = p->srcDevice, .on_device = true, .context = p->srcContext},
        (struct place){.address = p->dstDevice, .on_device = true, .context = p->dstContext}, line(p->ByteCount));
}

static struct place next_place(const uint64_t **words, bool is_array, bool on_device) {
    uint64_t first = *(*words)++;
    if (is_array)
        return (struct place){.array = (CUarray)first, .x = *(*words)++};
    return (struct place){.address = first, .on_device = on_device};
}

// These calls all take the target, the source and the size, where an array is followed by its offset.
void copy_with_array(struct api_call *api) {
    const uint64_t *words = api->parameters;
    uint16_t flags = api->decoder->flags;
    struct place to = next_place(&words, flags & TARGET_IS_ARRAY, flags & TARGET_ON_DEVICE);
    struct place from = next_place(&words, flags & SOURCE_IS_ARRAY, flags & SOURCE_ON_DEVICE);
    submit_copy(api, 0, from, to, line(*words));
}

// The 2D, 3D and peer descriptors name their members alike, with `src` or `dst` in front.
#define PLACE_OF(copy, side, ...)                                                                                      \
    (struct place) {                                                                                                   \
        .address = (copy)->side##MemoryType == CU_MEMORYTYPE_HOST ? HANDLE((copy)->side##Host) : (copy)->side##Device, \
        .array = (copy)->side##MemoryType == CU_MEMORYTYPE_ARRAY ? (copy)->side##Array : NULL,                         \
        .on_device = (copy)->side##MemoryType == CU_MEMORYTYPE_DEVICE, .x = (copy)->side##XInBytes,                    \
        .y = (copy)->side##Y, .pitch = (copy)->side##Pitch, __VA_ARGS__                                                \
    }
#define PLACE_OF_3D(copy, side, ...) \
    PLACE_OF(copy, side, .z = (copy)->side##Z, .rows = (copy)->side##Height, __VA_ARGS__)
#define BOX_OF(copy) ((struct box){(copy)->WidthInBytes, (copy)->Height, (copy)->Depth})

void copy_2d(struct api_call *api) {
    const CUDA_MEMCPY2D *copy = ((const cuMemcpy2D_v2_params *)api->parameters)->pCopy;
    submit_copy(api, 0, PLACE_OF(copy, src, ), PLACE_OF(copy, dst, ),
                (struct box){copy->WidthInBytes, copy->Height, 1});
}

void copy_3d(struct api_call *api) {
    const CUDA_MEMCPY3D *copy = ((const cuMemcpy3D_v2_params *)api->parameters)->pCopy;
    submit_copy(api, 0, PLACE_OF_3D(copy, src, ), PLACE_OF_3D(copy, dst, ), BOX_OF(copy));
}

void copy_3d_peer(struct api_call *api) {
    const CUDA_MEMCPY3D_PEER *copy = ((const cuMemcpy3DPeer_params *)api->parameters)->pCopy;
    submit_copy(api, TRANSFER_PEER, PLACE_OF_3D(copy, src, .context = copy->srcContext),
                PLACE_OF_3D(copy, dst, .context = copy->dstContext), BOX_OF(copy));
}

void describe_copy_node(struct api_call *api, const CUDA_MEMCPY3D *node) {
    start_in(api, 0, TRANSFER_ASYNC);
    add_copy(PLACE_OF_3D(node, src, ), PLACE_OF_3D(node, dst, ), BOX_OF(node));
}

static void submit_fill(struct api_call *api, CUdeviceptr address, uint64_t pitch, struct box box) {
    start(api, TRANSFER_FILL);
    add_operand(ACCESS_WRITE, (struct place){.address = address, .pitch = pitch, .on_device = true}, box);
    work_submit(api, api_stream(api));
}

// The value's type varies, but padding keeps the other members in place. The row's detail is the element's size.
void fill_linear(struct api_call *api) {
    const cuMemsetD32_v2_params *p = api->parameters;
    submit_fill(api, p->dstDevice, 0, line(p->N * api->decoder->detail));
}

void fill_2d(struct api_call *api) {
    const cuMemsetD2D32_v2_params *p = api->parameters;
    submit_fill(api, p->dstDevice, p->dstPitch, (struct box){p->Width * api->decoder->detail, p->Height, 1});
}

void describe_fill_node(struct api_call *api, const CUDA_MEMSET_NODE_PARAMS *node) {
    start_in(api, 0, TRANSFER_ASYNC | TRANSFER_FILL);
    add_operand(ACCESS_WRITE, (struct place){.address = node->dst, .pitch = node->pitch, .on_device = true},
                (struct box){node->width * node->elementSize, node->height, 1});
}

#if CUDA_VERSION >= 12080
static uint32_t source_flags(CUmemcpySrcAccessOrder order) {
    return order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL ? OPERAND_READ_IN_CALL
           : order == CU_MEMCPY_SRC_ACCESS_ORDER_ANY           ? OPERAND_READ_ANY_TIME
                                                               : 0;
}

void copy_batch(struct api_call *api) {
    const cuMemcpyBatchAsync_params *p = api->parameters;
    start(api, TRANSFER_BATCH);
    for (size_t i = 0, group = 0; i < p->count; i++) {
        while (group + 1 < p->numAttrs && p->attrsIdxs[group + 1] <= i)
            group++;
        uint32_t flags = p->numAttrs ? source_flags(p->attrs[group].srcAccessOrder) : 0;
        add_copy((struct place){.address = p->srcs[i], .flags = flags}, (struct place){.address = p->dsts[i]},
                 line(p->sizes[i]));
    }
    work_submit(api, api_stream(api));
}

// The size of an element in a copy that has this end, or 0 for a format that we cannot size.
static size_t element_size(const CUmemcpy3DOperand *operand) {
    CUDA_ARRAY3D_DESCRIPTOR array;
    if (operand->type != CU_MEMCPY_OPERAND_TYPE_ARRAY)
        return 1;
    return DRIVER_ASK(array_descriptor, &array, operand->op.array.array)
               ? format_element_size(array.Format, array.NumChannels)
               : 0;
}

static struct place batch_place(const CUmemcpy3DOperand *operand, CUextent3D extent, size_t element, uint32_t flags) {
    if (operand->type == CU_MEMCPY_OPERAND_TYPE_ARRAY) {
        CUoffset3D at = operand->op.array.offset;
        return (struct place){.array = operand->op.array.array, .x = at.x * element, .y = at.y, .z = at.z};
    }
    return (struct place){.address = operand->op.ptr.ptr,
                          .pitch = (operand->op.ptr.rowLength ? operand->op.ptr.rowLength : extent.width) * element,
                          .rows = operand->op.ptr.layerHeight ? operand->op.ptr.layerHeight : extent.height,
                          .flags = flags};
}

static void submit_3d_batch(struct api_call *api, const CUDA_MEMCPY3D_BATCH_OP *copies, size_t count) {
    start(api, TRANSFER_BATCH);
    for (const CUDA_MEMCPY3D_BATCH_OP *copy = copies; copy < copies + count; copy++) {
        size_t element = element_size(copy->src.type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? &copy->src : &copy->dst);
        if (!element)
            blind_spot("batched copy of an array with a packed format");
        add_copy(batch_place(&copy->src, copy->extent, element, source_flags(copy->srcAccessOrder)),
                 batch_place(&copy->dst, copy->extent, element, 0),
                 (struct box){copy->extent.width * element, copy->extent.height, copy->extent.depth});
    }
    work_submit(api, api_stream(api));
}

void copy_3d_batch(struct api_call *api) {
    const cuMemcpy3DBatchAsync_params *p = api->parameters;
    submit_3d_batch(api, p->opList, p->numOps);
}

// These two are batches of one.
void copy_3d_with_attributes(struct api_call *api) {
    submit_3d_batch(api, ((const struct copy_3d_with_attributes *)api->parameters)->op, 1);
}

void copy_with_attributes(struct api_call *api) {
    const struct copy_with_attributes *p = api->parameters;
    uint32_t flags = p->attr ? source_flags(p->attr->srcAccessOrder) : 0;
    submit_copy(api, TRANSFER_BATCH, (struct place){.address = p->src, .flags = flags},
                (struct place){.address = p->dst}, line(p->size));
}

// The size of the output is not known in advance; its first byte is.
void decompress_batch(struct api_call *api) {
    const cuMemBatchDecompressAsync_params *p = api->parameters;
    start(api, TRANSFER_BATCH);
    for (const CUmemDecompressParams *one = p->paramsArray; one < p->paramsArray + p->count; one++) {
        add_operand(ACCESS_READ, (struct place){.address = HANDLE(one->src), .on_device = true},
                    line(one->srcNumBytes));
        add_operand(ACCESS_WRITE, (struct place){.address = HANDLE(one->dst), .on_device = true}, line(1));
    }
    blind_spot("extent of decompressed output");
    work_submit(api, api_stream(api));
}
#endif

#if CUDA_VERSION >= 13000
// Discarding is undefined beside any other use of the range, as a write would be.
void discard_batch(struct api_call *api) {
    const cuMemDiscardBatchAsync_params *p = api->parameters;
    start(api, TRANSFER_FILL);
    for (size_t i = 0; i < p->count; i++)
        add_operand(ACCESS_WRITE, (struct place){.address = p->dptrs[i]}, line(p->sizes[i]));
    work_submit(api, api_stream(api));
}
#endif
