// Every modelled driver call, once. Calls that share a decoder have parameter structs that start alike.
// The original 32-bit forms, which lack _v2, are left out on purpose and so count as unmodelled.
#include <string.h>

#include "base/array.h"
#include "cuda/decoders.h"
#include "cuda/later_calls.h"

#define AT(call, member) offsetof(call##_params, member)
#define ROW(call, ...) \
    { .name = #call, __VA_ARGS__ }
#define QUEUED(call, stream, ...) ROW(call, .stream_end = AT(call, stream) + sizeof(CUstream), __VA_ARGS__)
#define COPY(call, decoder, sides) ROW(call, .enter = enter_copy, .exit = (decoder), .flags = IS_COPY | (sides))
#define QUEUED_COPY(call, decoder, sides) \
    QUEUED(call, hStream, .enter = enter_copy, .exit = (decoder), .flags = IS_COPY | (sides))
#define LINEAR_COPY(call, sides) ROW(call, .enter = enter_linear_copy, .exit = copy_linear, .flags = IS_COPY | (sides))
#define QUEUED_LINEAR_COPY(call, sides) \
    QUEUED(call, hStream, .enter = enter_linear_copy, .exit = copy_linear, .flags = IS_COPY | (sides))
#define ANY_NODE(call, decoder) ROW(call, .enter = enter_any_node, .exit = (decoder), .detail = AT(call, nodeParams))
#define HOST_NODE(call, decoder) ROW(call, .enter = enter_host_node, .exit = (decoder), .detail = AT(call, nodeParams))
#define TENSOR_MAP(call) ROW(call, .exit = encode_tensor_map, .detail = AT(call, interleave))
// For a later call whose parameters start like those of `model`.
#define QUEUED_LIKE(call, model, ...) ROW(call, .stream_end = AT(model, hStream) + sizeof(CUstream), __VA_ARGS__)
#define ANY_NODE_LIKE(call, model, decoder) \
    ROW(call, .enter = enter_any_node, .exit = (decoder), .detail = AT(model, nodeParams))
#define LATER_COPY(call, decoder) \
    ROW(call, .stream_end = sizeof(struct decoder), .enter = enter_copy, .exit = (decoder), .flags = IS_COPY)
#define EXEC_EDIT(call, type, size) \
    ROW(call, .exit = set_exec_node, .node_type = CU_GRAPH_NODE_TYPE_##type, .detail = (size))

// clang-format off
static const struct decoder decoders[] = {
    // Launches
    QUEUED(cuLaunchKernel, hStream, .exit = launch_kernel),
    QUEUED(cuLaunchCooperativeKernel, hStream, .exit = launch_cooperative_kernel),
    ROW(cuLaunchKernelEx, .exit = launch_configured_kernel),
    ROW(cuLaunchCooperativeKernelMultiDevice, .exit = launch_on_devices),
    ROW(cuLaunch, .exit = launch_old_kernel),
    ROW(cuLaunchGrid, .exit = launch_old_kernel, .detail = true),
    QUEUED(cuLaunchGridAsync, hStream, .exit = launch_old_kernel, .detail = true),
    ROW(cuFuncSetBlockShape, .exit = set_old_block),
    ROW(cuParamSeti, .exit = set_old_word),
    ROW(cuParamSetf, .exit = set_old_word),
    ROW(cuParamSetv, .exit = set_old_bytes),
    QUEUED(cuLaunchHostFunc, hStream, .enter = enter_host_function, .exit = exit_host_function),
    QUEUED_LIKE(cuLaunchHostFunc_v2, cuLaunchHostFunc, .enter = enter_host_function, .exit = exit_host_function),
    QUEUED(cuStreamAddCallback, hStream, .enter = enter_host_function, .flags = HAS_FLAGS),

    // Copies
    LINEAR_COPY(cuMemcpy, 0),
    LINEAR_COPY(cuMemcpyHtoD_v2, TARGET_ON_DEVICE),
    LINEAR_COPY(cuMemcpyDtoH_v2, SOURCE_ON_DEVICE),
    LINEAR_COPY(cuMemcpyDtoD_v2, SOURCE_ON_DEVICE | TARGET_ON_DEVICE),
    COPY(cuMemcpyPeer, copy_peer, 0),
    COPY(cuMemcpyHtoA_v2, copy_with_array, TARGET_IS_ARRAY),
    COPY(cuMemcpyAtoH_v2, copy_with_array, SOURCE_IS_ARRAY),
    COPY(cuMemcpyDtoA_v2, copy_with_array, SOURCE_ON_DEVICE | TARGET_IS_ARRAY),
    COPY(cuMemcpyAtoD_v2, copy_with_array, SOURCE_IS_ARRAY | TARGET_ON_DEVICE),
    COPY(cuMemcpyAtoA_v2, copy_with_array, SOURCE_IS_ARRAY | TARGET_IS_ARRAY),
    COPY(cuMemcpy2D_v2, copy_2d, 0),
    COPY(cuMemcpy2DUnaligned_v2, copy_2d, 0),
    COPY(cuMemcpy3D_v2, copy_3d, 0),
    COPY(cuMemcpy3DPeer, copy_3d_peer, 0),
    QUEUED_LINEAR_COPY(cuMemcpyAsync, 0),
    QUEUED_LINEAR_COPY(cuMemcpyHtoDAsync_v2, TARGET_ON_DEVICE),
    QUEUED_LINEAR_COPY(cuMemcpyDtoHAsync_v2, SOURCE_ON_DEVICE),
    QUEUED_LINEAR_COPY(cuMemcpyDtoDAsync_v2, SOURCE_ON_DEVICE | TARGET_ON_DEVICE),
    QUEUED_COPY(cuMemcpyPeerAsync, copy_peer, 0),
    QUEUED_COPY(cuMemcpyHtoAAsync_v2, copy_with_array, TARGET_IS_ARRAY),
    QUEUED_COPY(cuMemcpyAtoHAsync_v2, copy_with_array, SOURCE_IS_ARRAY),
    QUEUED_COPY(cuMemcpy2DAsync_v2, copy_2d, 0),
    QUEUED_COPY(cuMemcpy3DAsync_v2, copy_3d, 0),
    QUEUED_COPY(cuMemcpy3DPeerAsync, copy_3d_peer, 0),
#if CUDA_VERSION >= 12080
    QUEUED_COPY(cuMemcpyBatchAsync, copy_batch, 0),
    QUEUED_COPY(cuMemcpy3DBatchAsync, copy_3d_batch, 0),
    LATER_COPY(cuMemcpyWithAttributesAsync, copy_with_attributes),
    LATER_COPY(cuMemcpy3DWithAttributesAsync, copy_3d_with_attributes),
    QUEUED(cuMemBatchDecompressAsync, stream, .exit = decompress_batch),
#endif
#if CUDA_VERSION >= 13000
    QUEUED_COPY(cuMemcpyBatchAsync_v2, copy_batch, 0),
    QUEUED_COPY(cuMemcpy3DBatchAsync_v2, copy_3d_batch, 0),
#endif

    // Memsets
    ROW(cuMemsetD8_v2, .exit = fill_linear, .detail = 1),
    ROW(cuMemsetD16_v2, .exit = fill_linear, .detail = 2),
    ROW(cuMemsetD32_v2, .exit = fill_linear, .detail = 4),
    ROW(cuMemsetD2D8_v2, .exit = fill_2d, .detail = 1),
    ROW(cuMemsetD2D16_v2, .exit = fill_2d, .detail = 2),
    ROW(cuMemsetD2D32_v2, .exit = fill_2d, .detail = 4),
    QUEUED(cuMemsetD8Async, hStream, .exit = fill_linear, .detail = 1),
    QUEUED(cuMemsetD16Async, hStream, .exit = fill_linear, .detail = 2),
    QUEUED(cuMemsetD32Async, hStream, .exit = fill_linear, .detail = 4),
    QUEUED(cuMemsetD2D8Async, hStream, .exit = fill_2d, .detail = 1),
    QUEUED(cuMemsetD2D16Async, hStream, .exit = fill_2d, .detail = 2),
    QUEUED(cuMemsetD2D32Async, hStream, .exit = fill_2d, .detail = 4),

    // Managed memory: data stays coherent while it moves, so only a discard is an access
    QUEUED(cuStreamAttachMemAsync, hStream, .exit = mark_stream),
    QUEUED(cuMemPrefetchAsync, hStream, .exit = mark_stream),
    QUEUED(cuMemPrefetchAsync_v2, hStream, .exit = mark_stream),
#if CUDA_VERSION >= 13000
    QUEUED(cuMemPrefetchBatchAsync, hStream, .exit = mark_stream),
    QUEUED(cuMemDiscardBatchAsync, hStream, .exit = discard_batch),
    QUEUED(cuMemDiscardAndPrefetchBatchAsync, hStream, .exit = discard_batch),
#endif

    // Streams
    ROW(cuStreamCreate, .exit = create_stream),
    ROW(cuStreamCreateWithPriority, .exit = create_stream),
    ROW(cuGreenCtxStreamCreate, .exit = create_green_stream),
    ROW(cuStreamDestroy, .exit = end_handle, .detail = RECORD_STREAM_END),
    ROW(cuStreamDestroy_v2, .exit = end_handle, .detail = RECORD_STREAM_END),
    QUEUED(cuStreamSynchronize, hStream, .enter = enter_stream_wait),
    QUEUED(cuStreamQuery, hStream, .enter = enter_query, .exit = query_stream, .flags = SEES_FAILURE),
    QUEUED(cuStreamWaitEvent, hStream, .exit = wait_for_event),

    // Events
    ROW(cuEventCreate, .exit = create_event),
    ROW(cuEventDestroy, .exit = end_handle, .detail = RECORD_EVENT_END),
    ROW(cuEventDestroy_v2, .exit = end_handle, .detail = RECORD_EVENT_END),
    QUEUED(cuEventRecord, hStream, .exit = record_event),
    QUEUED(cuEventRecordWithFlags, hStream, .exit = record_event, .flags = HAS_FLAGS),
    ROW(cuEventSynchronize, .enter = enter_event_wait),
    ROW(cuEventQuery, .enter = enter_query, .exit = query_event, .flags = SEES_FAILURE),
    ROW(cuEventElapsedTime, .enter = enter_query, .exit = query_elapsed_time),
    ROW(cuEventElapsedTime_v2, .enter = enter_query, .exit = query_elapsed_time),
    ROW(cuCtxRecordEvent, .exit = use_context_event, .detail = RECORD_EVENT_RECORD),
    ROW(cuCtxWaitEvent, .exit = use_context_event, .detail = RECORD_EVENT_WAIT),
    ROW(cuGreenCtxRecordEvent, .exit = use_context_event, .detail = RECORD_EVENT_RECORD),
    ROW(cuGreenCtxWaitEvent, .exit = use_context_event, .detail = RECORD_EVENT_WAIT),

    // Memory waits, and other APIs' work
    QUEUED(cuStreamWaitValue32, stream, .exit = use_value32, .detail = RECORD_VALUE_WAIT),
    QUEUED(cuStreamWaitValue64, stream, .exit = use_value64, .detail = RECORD_VALUE_WAIT),
    QUEUED(cuStreamWaitValue32_v2, stream, .exit = use_value32, .detail = RECORD_VALUE_WAIT),
    QUEUED(cuStreamWaitValue64_v2, stream, .exit = use_value64, .detail = RECORD_VALUE_WAIT),
    QUEUED(cuStreamWriteValue32, stream, .exit = use_value32, .detail = RECORD_VALUE_WRITE),
    QUEUED(cuStreamWriteValue64, stream, .exit = use_value64, .detail = RECORD_VALUE_WRITE),
    QUEUED(cuStreamWriteValue32_v2, stream, .exit = use_value32, .detail = RECORD_VALUE_WRITE),
    QUEUED(cuStreamWriteValue64_v2, stream, .exit = use_value64, .detail = RECORD_VALUE_WRITE),
    QUEUED(cuStreamBatchMemOp, stream, .exit = use_values),
    QUEUED(cuStreamBatchMemOp_v2, stream, .exit = use_values),
    QUEUED(cuSignalExternalSemaphoresAsync, stream, .exit = mark_stream),
    QUEUED(cuWaitExternalSemaphoresAsync, stream, .exit = wait_outside_cuda),
    QUEUED(cuGraphicsMapResources, hStream, .exit = wait_outside_cuda),
    QUEUED(cuGraphicsUnmapResources, hStream, .exit = mark_stream),

    // Contexts; the callback source reports their ends
    ROW(cuCtxSynchronize, .enter = enter_context_wait),
    ROW(cuCtxSynchronize_v2, .enter = enter_named_context_wait),
    ROW(cuDevicePrimaryCtxRetain, .exit = retain_primary_context),
    ROW(cuGreenCtxCreate, .exit = create_green_context),
    ROW(cuCtxFromGreenCtx, .exit = alias_green_context),
    ROW(cuGreenCtxDestroy, .exit = end_handle, .detail = RECORD_CONTEXT_END),

    // Memory
    ROW(cuMemAlloc_v2, .exit = allocate, .detail = MEMORY_DEVICE),
    ROW(cuMemAllocPitch_v2, .exit = allocate_pitched, .detail = MEMORY_DEVICE),
    ROW(cuMemAllocManaged, .exit = allocate, .detail = MEMORY_MANAGED),
    ROW(cuMemFree_v2, .enter = enter_free, .exit = free_memory, .detail = MEMORY_DEVICE),
    ROW(cuMemAllocHost_v2, .exit = allocate, .detail = MEMORY_PINNED),
    ROW(cuMemHostAlloc, .exit = allocate, .detail = MEMORY_PINNED),
    ROW(cuMemFreeHost, .enter = enter_free_host, .exit = free_memory, .detail = MEMORY_PINNED),
    ROW(cuMemHostRegister, .exit = register_host, .detail = MEMORY_REGISTERED),
    ROW(cuMemHostRegister_v2, .exit = register_host, .detail = MEMORY_REGISTERED),
    ROW(cuMemHostUnregister, .enter = enter_free_host, .exit = free_memory, .detail = MEMORY_REGISTERED),
    ROW(cuMemHostGetDevicePointer_v2, .exit = alias_host, .detail = MEMORY_ALIAS),
    ROW(cuArrayCreate_v2, .exit = allocate_array, .detail = MEMORY_ARRAY),
    ROW(cuArray3DCreate_v2, .exit = allocate_array, .detail = MEMORY_ARRAY),
    ROW(cuArrayDestroy, .enter = enter_implicit_wait, .exit = free_memory, .detail = MEMORY_ARRAY),
    ROW(cuIpcCloseMemHandle, .enter = enter_implicit_wait, .exit = free_memory, .detail = MEMORY_IMPORTED),
    ROW(cuExternalMemoryGetMappedBuffer, .exit = import_memory, .detail = MEMORY_IMPORTED),
    ROW(cuGraphicsResourceGetMappedPointer_v2, .exit = import_memory, .detail = MEMORY_IMPORTED),
    ROW(cuMemMap, .exit = map_memory, .detail = MEMORY_VIRTUAL),
    ROW(cuMemUnmap, .exit = unmap_memory, .detail = MEMORY_VIRTUAL),
    QUEUED(cuMemMapArrayAsync, hStream, .exit = mark_stream),
    QUEUED(cuMemAllocAsync, hStream, .exit = allocate_in_stream),
    QUEUED(cuMemAllocFromPoolAsync, hStream, .exit = allocate_in_stream),
    QUEUED(cuMemFreeAsync, hStream, .exit = free_in_stream),
    ROW(cuTexObjectCreate, .exit = create_texture),
    ROW(cuTexObjectDestroy, .exit = destroy_texture),
    ROW(cuSurfObjectCreate, .exit = create_texture, .detail = TEXTURE_SURFACE),
    ROW(cuSurfObjectDestroy, .exit = destroy_texture, .detail = TEXTURE_SURFACE),

    // Sharing between processes
    ROW(cuIpcGetEventHandle, .exit = export_event),
    ROW(cuIpcOpenEventHandle, .exit = import_event),
    ROW(cuIpcGetMemHandle, .exit = export_memory),
    ROW(cuIpcOpenMemHandle, .exit = import_shared_memory),
    ROW(cuIpcOpenMemHandle_v2, .exit = import_shared_memory),
    ROW(cuMemPoolExportPointer, .exit = export_pool_memory),
    ROW(cuMemPoolImportPointer, .exit = import_pool_memory),
    ROW(cuMemExportToShareableHandle, .exit = export_handle),
    ROW(cuMemImportFromShareableHandle, .exit = import_handle),
    ROW(cuMemRelease, .enter = enter_release_handle),

    // Tensor maps
    TENSOR_MAP(cuTensorMapEncodeTiled),
    TENSOR_MAP(cuTensorMapEncodeIm2col),
#if CUDA_VERSION >= 12080
    TENSOR_MAP(cuTensorMapEncodeIm2colWide),
#endif
    ROW(cuTensorMapReplaceAddress, .enter = enter_replace_tensor_address, .exit = replace_tensor_address),

    // Code. For share_image the detail says that the source is a kernel; for unload_image, that the call drains.
    ROW(cuModuleLoadData, .exit = load_image),
    ROW(cuModuleLoadDataEx, .exit = load_image),
    ROW(cuModuleLoadFatBinary, .exit = load_image),
    ROW(cuLibraryLoadData, .exit = load_image),
    ROW(cuModuleLoad, .exit = load_image_file),
    ROW(cuLibraryLoadFromFile, .exit = load_image_file),
    ROW(cuLibraryGetModule, .exit = share_image),
    ROW(cuLibraryGetKernel, .exit = share_image),
    ROW(cuKernelGetFunction, .exit = share_image, .detail = true),
    ROW(cuModuleUnload, .enter = unload_image, .detail = true),
    ROW(cuLibraryUnload, .enter = unload_image, .detail = true),
    ROW(cuLinkAddData, .exit = add_link_data),
    ROW(cuLinkAddData_v2, .exit = add_link_data),
    ROW(cuLinkAddFile, .exit = add_link_file),
    ROW(cuLinkAddFile_v2, .exit = add_link_file),
    ROW(cuLinkComplete, .exit = complete_link),
    ROW(cuLinkDestroy, .enter = unload_image),
    ROW(cuModuleGetGlobal_v2, .exit = find_variable, .detail = MEMORY_VARIABLE),
    ROW(cuLibraryGetGlobal, .exit = find_variable, .detail = MEMORY_VARIABLE),
    ROW(cuLibraryGetManaged, .exit = find_variable, .detail = MEMORY_MANAGED),

    // Capture
    QUEUED(cuStreamBeginCapture, hStream, .exit = begin_capture),
    QUEUED(cuStreamBeginCapture_v2, hStream, .exit = begin_capture),
    QUEUED(cuStreamBeginCaptureToGraph, hStream, .exit = begin_capture),
    QUEUED_LIKE(cuStreamBeginRecaptureToGraph, cuStreamBeginCapture, .exit = begin_capture),
    QUEUED(cuStreamEndCapture, hStream, .enter = enter_end_capture, .exit = end_capture, .flags = SEES_FAILURE),

    // Nodes
    ROW(cuGraphAddKernelNode, .exit = add_node),
    ROW(cuGraphAddKernelNode_v2, .exit = add_node),
    ROW(cuGraphAddMemcpyNode, .exit = add_node),
    ROW(cuGraphAddMemsetNode, .exit = add_node),
    ROW(cuGraphAddEventRecordNode, .exit = add_node),
    ROW(cuGraphAddEventWaitNode, .exit = add_node),
    ROW(cuGraphAddExternalSemaphoresSignalNode, .exit = add_node),
    ROW(cuGraphAddExternalSemaphoresWaitNode, .exit = add_node),
    ROW(cuGraphAddBatchMemOpNode, .exit = add_node),
    ROW(cuGraphAddMemAllocNode, .exit = add_node),
    ROW(cuGraphAddMemFreeNode, .exit = add_node),
    ROW(cuGraphAddChildGraphNode, .exit = add_child_node),
    HOST_NODE(cuGraphAddHostNode, add_node),
    ANY_NODE(cuGraphAddNode, add_any_node),
    ANY_NODE(cuGraphAddNode_v2, add_any_node),
    ANY_NODE_LIKE(cuGraphAddNode_v3, cuGraphAddNode_v2, add_any_node),
    ROW(cuGraphKernelNodeSetParams, .exit = set_node),
    ROW(cuGraphKernelNodeSetParams_v2, .exit = set_node),
    ROW(cuGraphMemcpyNodeSetParams, .exit = set_node),
    ROW(cuGraphMemsetNodeSetParams, .exit = set_node),
    ROW(cuGraphEventRecordNodeSetEvent, .exit = set_node),
    ROW(cuGraphEventWaitNodeSetEvent, .exit = set_node),
    ROW(cuGraphExternalSemaphoresSignalNodeSetParams, .exit = set_node),
    ROW(cuGraphExternalSemaphoresWaitNodeSetParams, .exit = set_node),
    ROW(cuGraphBatchMemOpNodeSetParams, .exit = set_node),
    HOST_NODE(cuGraphHostNodeSetParams, set_node),
    ANY_NODE(cuGraphNodeSetParams, set_any_node),
    ANY_NODE_LIKE(cuGraphNodeSetParams_v2, cuGraphNodeSetParams, set_any_node),
    ROW(cuGraphHostNodeGetParams, .exit = reveal_host_node),
    ROW(cuGraphNodeGetParams, .exit = reveal_any_node),

    // Graphs
    ROW(cuGraphClone, .exit = clone_graph),
    ROW(cuGraphDestroy, .enter = enter_destroy_graph),
    ROW(cuGraphInstantiate, .exit = instantiate_graph),
    ROW(cuGraphInstantiate_v2, .exit = instantiate_graph),
    ROW(cuGraphInstantiateWithFlags, .exit = instantiate_graph, .flags = HAS_FLAGS),
    ROW(cuGraphInstantiateWithParams, .exit = instantiate_with_parameters),
    QUEUED(cuGraphUpload, hStream, .exit = mark_stream),
    QUEUED(cuGraphLaunch, hStream, .exit = launch_graph, .flags = SEES_FAILURE),
    ROW(cuGraphExecDestroy, .enter = enter_destroy_exec, .exit = end_handle, .detail = RECORD_EXEC_END),
    ROW(cuUserObjectCreate, .enter = enter_create_user_object, .exit = create_user_object, .flags = SEES_FAILURE),
    ROW(cuGraphRetainUserObject, .exit = retain_user_object),
    ROW(cuGraphReleaseUserObject, .enter = enter_release_user_object),

    // Edits of an executable graph
    ROW(cuGraphExecUpdate, .exit = update_exec),
    ROW(cuGraphExecUpdate_v2, .exit = update_exec),
    ROW(cuGraphNodeSetEnabled, .exit = enable_node),
    EXEC_EDIT(cuGraphExecKernelNodeSetParams, KERNEL, sizeof(CUDA_KERNEL_NODE_PARAMS_v1)),
    EXEC_EDIT(cuGraphExecKernelNodeSetParams_v2, KERNEL, sizeof(CUDA_KERNEL_NODE_PARAMS_v2)),
    EXEC_EDIT(cuGraphExecMemcpyNodeSetParams, MEMCPY, sizeof(CUDA_MEMCPY3D)),
    EXEC_EDIT(cuGraphExecMemsetNodeSetParams, MEMSET, sizeof(CUDA_MEMSET_NODE_PARAMS)),
    EXEC_EDIT(cuGraphExecBatchMemOpNodeSetParams, BATCH_MEM_OP, sizeof(CUDA_BATCH_MEM_OP_NODE_PARAMS)),
    EXEC_EDIT(cuGraphExecChildGraphNodeSetParams, GRAPH, 0),
    EXEC_EDIT(cuGraphExecEventRecordNodeSetEvent, EVENT_RECORD, 0),
    EXEC_EDIT(cuGraphExecEventWaitNodeSetEvent, WAIT_EVENT, 0),
    EXEC_EDIT(cuGraphExecExternalSemaphoresSignalNodeSetParams, EXT_SEMAS_SIGNAL, 0),
    EXEC_EDIT(cuGraphExecExternalSemaphoresWaitNodeSetParams, EXT_SEMAS_WAIT, 0),
    HOST_NODE(cuGraphExecHostNodeSetParams, set_exec_host_node),
    ANY_NODE(cuGraphExecNodeSetParams, set_any_exec_node),
};
// clang-format on

const struct decoder *decoder_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(decoders); i++)
        if (strcmp(decoders[i].name, name) == 0)
            return &decoders[i];
    return NULL;
}
