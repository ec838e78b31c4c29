// Collects a call's work records, then sends them: as work that runs, or as a graph node if the stream is capturing.
#pragma once

#include "cuda/decoders.h"

// Starts a record and returns its fixed struct, zeroed but for the head, the call and the stream.
// The pointer is good until the next work_ call.
void *work_add(struct api_call *api, enum record_type type, size_t size, uint64_t stream, uint32_t flags);
// Adds zeroed bytes to the latest record and returns them.
void *work_extend(size_t size);
void *work_latest(void);

// Both end a launch or a transfer with the library call that the thread is in, if any.
void work_submit(struct api_call *api, uint64_t stream);
void work_submit_as_node(struct api_call *api, CUgraphNode node, CUgraphExec exec);

// LAUNCH_ACCESSES_FOLLOW if the kernel or graph that the call has just queued is being measured, else 0.
uint32_t work_measured(struct api_call *api, uint64_t stream);

struct capture {
    uint64_t id;      // 0 if the stream is not capturing
    CUgraphNode last; // the one node that the stream's next work would follow, if there is just one
};
struct capture capture_of(uint64_t stream);
