// What the stand-in driver and the stand-in CUPTI share.
#pragma once

#include <cupti.h>
#include <stdbool.h>

enum { FAKE_ID_LIMIT = 1024 };

extern struct fake_subscription {
    CUpti_CallbackFunc callback;
    bool enabled[FAKE_ID_LIMIT];
} fake_subscription;

#define FAKE_CALLS(X)                                                                                    \
    X(cuMemAlloc_v2)                                                                                     \
    X(cuMemsetD8Async) X(cuMemcpyHtoDAsync_v2) X(cuStreamCreate) X(cuStreamSynchronize) X(cuStreamQuery) \
        X(cuLaunchKernel) X(cuModuleLoadData) X(cuGLMapBufferObjectAsync_v2)
