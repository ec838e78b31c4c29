// Turns driver calls into records. A callback source binds each call by its name, once, then passes on the entry
// and exit of those that matter. Nothing here knows where callbacks come from.
#pragma once

#include <cuda.h>
#include <stdbool.h>

struct bound_call {
    const struct decoder *decoder;
    const char *name;
    bool per_thread; // the null stream is the thread's own
};

// `function` is a driver function with its suffixes, such as cuMemcpyHtoDAsync_v2_ptsz, and must outlive the process.
// Returns false for calls that neither queue nor order work.
bool decode_bind(const char *function, struct bound_call *bound);
// For a call that is newer than our table: unless it only asks for something, it is at least a blind spot.
bool decode_bind_unreviewed(const char *function, struct bound_call *bound);

// `parameters` is the call's struct from generated_cuda_meta.h; an entry may change it.
void decode_enter(const struct bound_call *bound, const void *parameters, CUcontext context);
void decode_exit(CUcontext context, CUresult result);

// For a source that measures kernels. The measurer is called once a kernel or a graph has been queued, before its
// record is sent, and returns whether ACCESSES records will follow.
struct call;
typedef bool decode_measurer(const struct call *call, CUstream stream);
void decode_measure_with(decode_measurer *measurer);
bool decode_is_launch(const struct bound_call *bound);

// The context is about to be destroyed, by whatever route.
void decode_context_end(CUcontext context);
// Whether a call has shown that none of its work will run any more.
bool decode_context_has_failed(CUcontext context);
