// From the operations of a cuDNN graph to what it does to each of its tensors.
#pragma once

#include <stdatomic.h>

#include "host/libraries/cudnn_tensors.h"

struct graph_tensor {
    struct tensor shape; // at address 0
    int64_t uid;
    bool is_virtual, is_by_value;
    bool is_irregular; // reordered, vectorised or ragged, so that its strides do not say where its bytes are
};

// A tensor, with the attribute of an operation that names it.
struct graph_member {
    int64_t attribute;
    struct graph_tensor tensor;
};

struct graph_operation {
    ARRAY(struct graph_member) members;
    struct window window; // of a convolution, without its size
    bool makes_indices, is_inference;
};

// All that a plan needs of its graph. It is shared by the descriptors that derive from that, and never changed.
struct graph_operands {
    atomic_uint references;
    ARRAY(struct graph_operand {
        int64_t uid;
        const char *name;     // NULL for a scalar on the host
        struct region region; // relative to the tensor's address
        enum use use;
    })
    all;
};

// Tensors whose bytes or direction are not known are left out.
struct graph_operands *graph_operands_create(const struct graph_operation *const *operations, size_t count);
// Both take NULL.
struct graph_operands *graph_operands_keep(struct graph_operands *operands);
void graph_operands_release(struct graph_operands *operands);

enum { CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC = 913 }; // counts as a member of whatever has the ragged tensor
