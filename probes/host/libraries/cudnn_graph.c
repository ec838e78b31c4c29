// The rows of cuDNN's graph API. A plan outlives the descriptors that it was built from and cannot be asked for their
// tensors, so each descriptor has a shadow, and a graph's operands pass from shadow to shadow until they reach a plan.
#include <pthread.h>

#include "base/hash.h"
#include "base/key_map.h"
#include "host/libraries/cudnn_operations.h"
#include "host/libraries/handles.h"

// clang-format off
#define VOCABULARY(X)                                                                                          \
    X(handle, WORD) X(plan, WORD) X(pack, WORD) X(descriptor, WORD) X(attribute, INT) X(type, INT)             \
    X(count, WORD) X(given, WORD) X(values, WORD)

enum {
    CUDNN_TYPE_BACKEND_DESCRIPTOR = 15, CUDNN_POINTWISE_GEN_INDEX = 501, CUDNN_NORM_FWD_INFERENCE = 0,
    CUDNN_ATTR_POINTWISE_MODE = 0, CUDNN_ATTR_OPERATION_NORM_FWD_PHASE = 2001, CUDNN_ATTR_OPERATIONGRAPH_OPS = 801,
    CUDNN_ATTR_CONVOLUTION_DILATIONS = 102, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES = 103,
    CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS = 105,
    CUDNN_ATTR_TENSOR_DATA_TYPE = 901, CUDNN_ATTR_TENSOR_DIMENSIONS = 902, CUDNN_ATTR_TENSOR_STRIDES = 903,
    CUDNN_ATTR_TENSOR_VECTOR_COUNT = 904, CUDNN_ATTR_TENSOR_UNIQUE_ID = 906, CUDNN_ATTR_TENSOR_IS_VIRTUAL = 907,
    CUDNN_ATTR_TENSOR_IS_BY_VALUE = 908, CUDNN_ATTR_TENSOR_REORDERING_MODE = 909,
    CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE = 402, CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION = 405,
    CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS = 1000, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS = 1001,
    CUDNN_ATTR_VARIANT_PACK_WORKSPACE = 1003, CUDNN_ATTR_VARIANT_PACK_OVERRIDE_UNIQUE_IDS = 1010,
};
// clang-format on

struct arguments {
    VOCABULARY(AS_MEMBER)
};

enum { GET_STREAM };
enum { INTO_GRAPH = 1 };
enum { SERIALISED_PLANS_MAX = 1 << 16 };

typedef ARRAY(int64_t) word_list;

// Each kind of descriptor uses its own part. Only tensors and what holds them need the large one.
struct shadow {
    struct structure {
        bool is_tensor, has_ragged_offsets, has_window;
        struct graph_tensor tensor, ragged_offsets;
        struct graph_operation operation;
    } * structure;
    struct graph_operands *operands; // of a graph, and of the engines, configurations and plans for it
    int64_t workspace_size;          // of a plan
    word_list uids, pointers;        // of a variant pack
    int64_t workspace;
    bool overrides_shapes;
};

// By the hash of their text, for the plans that are made again from it.
static struct key_map serialised_plans;
static pthread_mutex_t serialised_lock = PTHREAD_MUTEX_INITIALIZER;

static struct shadow *shadow_of(const struct invocation *invocation, int64_t descriptor) {
    return HANDLE_STATE(struct shadow, invocation, descriptor);
}

static struct structure *structure_of(struct shadow *shadow) {
    return shadow->structure ? shadow->structure : (shadow->structure = NEW(struct structure));
}

static void give_operands(struct shadow *shadow, struct graph_operands *operands) {
    graph_operands_keep(operands);
    graph_operands_release(shadow->operands);
    shadow->operands = operands;
}

static void forget(struct invocation *invocation) {
    struct shadow *shadow = handle_remove(invocation, ((const struct arguments *)invocation->arguments)->descriptor);
    if (!shadow)
        return;
    if (shadow->structure)
        ARRAY_FREE(shadow->structure->operation.members);
    graph_operands_release(shadow->operands);
    ARRAY_FREE(shadow->uids);
    ARRAY_FREE(shadow->pointers);
    free(shadow->structure);
    free(shadow);
}

static void set_operations(const struct invocation *invocation, struct shadow *graph, const struct arguments *a) {
    ARRAY(const struct graph_operation *) operations = {0};
    for (int64_t i = 0; i < a->count; i++)
        ARRAY_PUSH(operations, &structure_of(shadow_of(invocation, ((const int64_t *)a->values)[i]))->operation);
    graph_operands_release(graph->operands);
    graph->operands = graph_operands_create(operations.items, operations.count);
    ARRAY_FREE(operations);
}

static void take_part(struct structure *whole, int64_t attribute, const struct structure *part) {
    struct graph_operation *operation = &whole->operation;
    operation->makes_indices |= part->operation.makes_indices;
    if (part->has_window)
        operation->window = part->operation.window;
    if (part->is_tensor && attribute == CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC) {
        whole->has_ragged_offsets = whole->tensor.is_irregular = true;
        whole->ragged_offsets = part->tensor;
    } else if (part->is_tensor) {
        ARRAY_PUSH(operation->members, (struct graph_member){attribute, part->tensor});
    }
    if (part->has_ragged_offsets)
        ARRAY_PUSH(operation->members,
                   (struct graph_member){CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC, part->ragged_offsets});
}

static void set_descriptors(const struct invocation *invocation, struct shadow *shadow, const struct arguments *a) {
    for (int64_t i = 0; i < a->count; i++) {
        const struct shadow *part = handle_find(invocation, ((const int64_t *)a->values)[i]);
        if (part && part->operands)
            give_operands(shadow, part->operands);
        else if (part && part->structure)
            take_part(structure_of(shadow), a->attribute, part->structure);
    }
}

static void set_words(word_list *list, const struct arguments *a) {
    ARRAY_RESERVE(*list, (size_t)a->count);
    memcpy(list->items, (const void *)a->values, (size_t)a->count * sizeof *list->items);
    list->count = (size_t)a->count;
}

static void set_window(struct shadow *shadow, const struct arguments *a) {
    struct window *window = &structure_of(shadow)->operation.window;
    int64_t *values = a->attribute == CUDNN_ATTR_CONVOLUTION_DILATIONS        ? window->dilation
                      : a->attribute == CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES ? window->stride
                                                                              : window->padding;
    memcpy(values, (const void *)a->values,
           (size_t)(a->count < CUDNN_DIM_MAX ? a->count : CUDNN_DIM_MAX) * sizeof *values);
    shadow->structure->has_window = true;
}

static void set_of_tensor(struct structure *structure, const struct arguments *a) {
    struct graph_tensor *tensor = &structure->tensor;
    const int64_t *words = (const int64_t *)a->values;
    structure->is_tensor = true;
    switch (a->attribute) {
    case CUDNN_ATTR_TENSOR_DATA_TYPE:
        tensor->shape.element_bits = cudnn_type_bits(*(const int *)a->values);
        break;
    case CUDNN_ATTR_TENSOR_DIMENSIONS:
    case CUDNN_ATTR_TENSOR_STRIDES:
        tensor->is_irregular |= a->count > CUDNN_DIM_MAX;
        tensor->shape.rank = a->count > CUDNN_DIM_MAX ? 0 : (unsigned)a->count;
        for (struct tensor_axis *axis = tensor->shape.axes; axis < tensor->shape.axes + tensor->shape.rank; axis++)
            *(a->attribute == CUDNN_ATTR_TENSOR_STRIDES ? &axis->stride : &axis->size) = *words++;
        break;
    case CUDNN_ATTR_TENSOR_VECTOR_COUNT:
        tensor->is_irregular |= *words > 1;
        break;
    case CUDNN_ATTR_TENSOR_REORDERING_MODE:
        tensor->is_irregular |= *(const int *)a->values != 0;
        break;
    case CUDNN_ATTR_TENSOR_UNIQUE_ID:
        tensor->uid = *words;
        break;
    case CUDNN_ATTR_TENSOR_IS_VIRTUAL:
        tensor->is_virtual = *(const bool *)a->values;
        break;
    case CUDNN_ATTR_TENSOR_IS_BY_VALUE:
        tensor->is_by_value = *(const bool *)a->values;
        break;
    default:
        break;
    }
}

// Programs pass the text with and without its final zero.
static uint64_t key_of_text(const struct arguments *a) {
    return hash_bytes(0, (const char *)a->values, strnlen((const char *)a->values, (size_t)a->count));
}

static void note_deserialised(struct shadow *plan, const struct arguments *a) {
    pthread_mutex_lock(&serialised_lock);
    give_operands(plan, key_map_find(&serialised_plans, key_of_text(a)));
    pthread_mutex_unlock(&serialised_lock);
}

static void note_serialised(const struct shadow *plan, const struct arguments *a) {
    uint64_t key = key_of_text(a);
    pthread_mutex_lock(&serialised_lock);
    if (serialised_plans.count < SERIALISED_PLANS_MAX && !key_map_find(&serialised_plans, key))
        *key_map_place(&serialised_plans, key) = graph_operands_keep(plan->operands);
    pthread_mutex_unlock(&serialised_lock);
}

static void note_set(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    if (!a->values || a->count <= 0)
        return;
    struct shadow *shadow = shadow_of(invocation, a->descriptor);
    if (a->type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        (a->attribute == CUDNN_ATTR_OPERATIONGRAPH_OPS ? set_operations : set_descriptors)(invocation, shadow, a);
        return;
    }
    switch (a->attribute) {
    case CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS:
        set_words(&shadow->uids, a);
        break;
    case CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS:
        set_words(&shadow->pointers, a);
        break;
    case CUDNN_ATTR_VARIANT_PACK_WORKSPACE:
        shadow->workspace = *(const int64_t *)a->values;
        break;
    case CUDNN_ATTR_VARIANT_PACK_OVERRIDE_UNIQUE_IDS:
        shadow->overrides_shapes = true;
        break;
    case CUDNN_ATTR_TENSOR_DATA_TYPE ... CUDNN_ATTR_TENSOR_REORDERING_MODE:
        set_of_tensor(structure_of(shadow), a);
        break;
    case CUDNN_ATTR_CONVOLUTION_DILATIONS:
    case CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES:
    case CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS:
        set_window(shadow, a);
        break;
    case CUDNN_ATTR_POINTWISE_MODE:
        structure_of(shadow)->operation.makes_indices = *(const int *)a->values == CUDNN_POINTWISE_GEN_INDEX;
        break;
    case CUDNN_ATTR_OPERATION_NORM_FWD_PHASE:
        structure_of(shadow)->operation.is_inference = *(const int *)a->values == CUDNN_NORM_FWD_INFERENCE;
        break;
    case CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION:
        note_deserialised(shadow, a);
        break;
    default:
        break;
    }
}

// The descriptors that heuristics, a configuration or a plan fill in are for the same graph.
static void note_get(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    struct shadow *shadow = a->values && a->count > 0 ? handle_find(invocation, a->descriptor) : NULL;
    if (!shadow || !shadow->operands)
        return;
    int64_t count = a->given && *(const int64_t *)a->given < a->count ? *(const int64_t *)a->given : a->count;
    if (a->attribute == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE)
        shadow->workspace_size = *(const int64_t *)a->values;
    else if (a->attribute == CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION)
        note_serialised(shadow, a);
    else if (a->type == CUDNN_TYPE_BACKEND_DESCRIPTOR && a->attribute != CUDNN_ATTR_OPERATIONGRAPH_OPS)
        for (int64_t i = 0; i < count; i++)
            give_operands(shadow_of(invocation, ((const int64_t *)a->values)[i]), shadow->operands);
}

static void add_packed(struct invocation *invocation, const struct graph_operands *operands, int64_t uid,
                       int64_t address) {
    bool known = !address;
    ARRAY_EACH (operand, operands->all) {
        if (operand->uid != uid)
            continue;
        struct region region = operand->region;
        region.start += (uint64_t)address;
        known = true;
        if (address)
            add_region(invocation, operand->name, operand->use, &region, 0);
    }
    if (!known)
        give_up(invocation);
}

// The nodes that it makes for a graph are on no stream, and run together as that graph.
static void describe(struct invocation *invocation) {
    const struct arguments *a = invocation->arguments;
    const struct shadow *plan = handle_find(invocation, a->plan), *pack = handle_find(invocation, a->pack);
    invocation->stream = ANY_STREAM;
    if (!plan || !plan->operands || !pack || pack->overrides_shapes || pack->uids.count != pack->pointers.count ||
        (!row_has(invocation, INTO_GRAPH) && !ask_stream(invocation, GET_STREAM, a->handle))) {
        give_up(invocation);
        return;
    }
    for (size_t i = 0; i < pack->uids.count; i++)
        add_packed(invocation, plan->operands, pack->uids.items[i], pack->pointers.items[i]);
    add_workspace(invocation, "the workspace", RELAYED, pack->workspace, plan->workspace_size);
}

static const struct row rows[] = {
    ROW("cudnnBackendSetAttribute", "descriptor attribute type count values", .note = note_set),
    ROW("cudnnBackendGetAttribute", "descriptor attribute type count given values", .note = note_get),
    ROW("cudnnBackendDestroyDescriptor", "descriptor", forget),
    ROW("cudnnBackendExecute", "handle plan pack", describe),
    ROW("cudnnBackend{Populate,Update}CudaGraph", "handle plan pack _", describe, INTO_GRAPH),
    {0},
};

static const struct parameter vocabulary[] = {VOCABULARY(AS_PARAMETER){0}};
static const char *const queries[] = {[GET_STREAM] = "cudnnGetStream", NULL};

const struct library cudnn_graph_library = {.file = "libcudnn[.-]*", vocabulary, rows, queries};
