// What cuDNN's two interfaces share: its data types, and how much of an image a sliding window reads.
#pragma once

#include "host/libraries/invocation.h"

enum { CUDNN_DIM_MAX = 8, FIRST_SPATIAL_AXIS = 2 };

// Of a cudnnDataType_t, or 0 if it is unknown.
unsigned cudnn_type_bits(int64_t type);

// For each spatial axis.
struct window {
    int64_t size[CUDNN_DIM_MAX], padding[CUDNN_DIM_MAX], stride[CUDNN_DIM_MAX], dilation[CUDNN_DIM_MAX];
};

// Narrows the image to elements that are surely read to make `output`. Returns whether that is still all of them.
bool window_narrow(const struct window *window, const struct tensor *output, struct tensor *image);
