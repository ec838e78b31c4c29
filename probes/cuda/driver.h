// The driver queries that decoders make. They are made inside callbacks, which CUPTI does not promise to support,
// so each must be a pure query: never one that queues or waits.
#pragma once

#include <cuda.h>
#include <stdbool.h>

// Symbols are named with their versions, so the signatures hold whichever toolkit builds this.
#define DRIVER_QUERIES(X)                                                                                  \
    X(current_device, cuCtxGetDevice, CUdevice *)                                                          \
    X(context_flags, cuCtxGetFlags, unsigned *)                                                            \
    X(device_attribute, cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice)                         \
    X(pointer_attributes, cuPointerGetAttributes, unsigned, CUpointer_attribute *, void **, CUdeviceptr)   \
    X(address_range, cuMemGetAddressRange_v2, CUdeviceptr *, size_t *, CUdeviceptr)                        \
    X(managed_variable, cuLibraryGetManaged, CUdeviceptr *, size_t *, CUlibrary, const char *)             \
    X(array_descriptor, cuArray3DGetDescriptor_v2, CUDA_ARRAY3D_DESCRIPTOR *, CUarray)                     \
    X(kernel_name, cuKernelGetName, const char **, CUkernel)                                               \
    X(kernel_parameter, cuKernelGetParamInfo, CUkernel, size_t, size_t *, size_t *)                        \
    X(kernel_library, cuKernelGetLibrary, CUlibrary *, CUkernel)                                           \
    X(function_name, cuFuncGetName, const char **, CUfunction)                                             \
    X(function_parameter, cuFuncGetParamInfo, CUfunction, size_t, size_t *, size_t *)                      \
    X(function_module, cuFuncGetModule, CUmodule *, CUfunction)                                            \
    X(capture_info, cuStreamGetCaptureInfo_v3, CUstream, CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, \
      const CUgraphNode **, const CUgraphEdgeData **, size_t *)                                            \
    X(graph_nodes, cuGraphGetNodes, CUgraph, CUgraphNode *, size_t *)                                      \
    X(graph_edges, cuGraphGetEdges_v2, CUgraph, CUgraphNode *, CUgraphNode *, CUgraphEdgeData *, size_t *) \
    X(node_type, cuGraphNodeGetType, CUgraphNode, CUgraphNodeType *)                                       \
    X(node_in_clone, cuGraphNodeFindInClone, CUgraphNode *, CUgraphNode, CUgraph)                          \
    X(child_graph, cuGraphChildGraphNodeGetGraph, CUgraphNode, CUgraph *)                                  \
    X(kernel_node, cuGraphKernelNodeGetParams_v2, CUgraphNode, CUDA_KERNEL_NODE_PARAMS *)                  \
    X(copy_node, cuGraphMemcpyNodeGetParams, CUgraphNode, CUDA_MEMCPY3D *)                                 \
    X(fill_node, cuGraphMemsetNodeGetParams, CUgraphNode, CUDA_MEMSET_NODE_PARAMS *)                       \
    X(host_node, cuGraphHostNodeGetParams, CUgraphNode, CUDA_HOST_NODE_PARAMS *)                           \
    X(record_node, cuGraphEventRecordNodeGetEvent, CUgraphNode, CUevent *)                                 \
    X(wait_node, cuGraphEventWaitNodeGetEvent, CUgraphNode, CUevent *)                                     \
    X(alloc_node, cuGraphMemAllocNodeGetParams, CUgraphNode, CUDA_MEM_ALLOC_NODE_PARAMS *)                 \
    X(free_node, cuGraphMemFreeNodeGetParams, CUgraphNode, CUdeviceptr *)                                  \
    X(values_node, cuGraphBatchMemOpNodeGetParams, CUgraphNode, CUDA_BATCH_MEM_OP_NODE_PARAMS *)

extern struct driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a declarator
#define DECLARE_QUERY(member, symbol, ...) CUresult (*member)(__VA_ARGS__);
    DRIVER_QUERIES(DECLARE_QUERY)
#undef DECLARE_QUERY
} driver;

// Whether the driver has the query and it succeeded.
#define DRIVER_ASK(member, ...) (driver.member && driver.member(__VA_ARGS__) == CUDA_SUCCESS)

// Returns false if the driver is too old to give kernels' parameters (before CUDA 12.4).
bool driver_load(void);
bool driver_has(const char *function);
