// What the decoders share: the call in hand, the table's row, and each family's entry points.
#pragma once

#include <cupti.h> // for the parameter structs alone

#include "cuda/driver.h"
#include "runtime/shim.h"

struct api_call {
    const struct decoder *decoder;
    const char *name;
    void *parameters;
    bool per_thread;
    CUresult result;
    struct call call; // use api_site()
    bool site_taken;
    bool waiting; // a WAIT_BEGIN was sent
    struct wait_record wait;
    uint64_t carried; // from a decoder's entry to its exit
};

enum decoder_flag {
    SEES_FAILURE = 1 << 0, // `exit` runs whatever the result
    SOURCE_ON_DEVICE = 1 << 1,
    TARGET_ON_DEVICE = 1 << 2,
    SOURCE_IS_ARRAY = 1 << 3,
    TARGET_IS_ARRAY = 1 << 4,
    HAS_FLAGS = 1 << 5, // the variant has the family's optional flags parameter
    IS_COPY = 1 << 6,
};

typedef void decode_step(struct api_call *api);

struct decoder {
    const char *name; // without _ptsz or _ptds
    decode_step *exit;
    decode_step *enter;
    uint16_t stream_end; // offset of the stream parameter's end; 0 if the call has none
    uint16_t flags;
    uint32_t detail; // the decoder's own: an element size, a kind of memory, a record type
    CUgraphNodeType node_type;
};

const struct decoder *decoder_find(const char *name);

#define HANDLE(pointer) ((uint64_t)(uintptr_t)(pointer))

// The decoded call that this thread is in, or NULL.
const struct api_call *api_in_progress(void);
// The call with its stack, which is taken on first use, and the record's flags.
struct call api_site(struct api_call *api, uint32_t flags);
uint64_t api_stream_handle(const struct api_call *api, CUstream stream);
// The call's stream, or the default stream that a call without one uses.
uint64_t api_stream(const struct api_call *api);
void api_emit_handle(struct api_call *api, enum record_type type, uint64_t handle, uint32_t flags);
void blind_spot(const char *what);
// From a constructor: `step` then runs as each call is entered, before its decoder.
void decode_precede_with(decode_step *step);

// contexts.c
void contexts_note_current(CUcontext context);
unsigned contexts_current_architecture(void);
decode_step retain_primary_context, create_green_context, alias_green_context;
decode_step create_stream, create_green_stream, create_event, end_handle;

// waits.c
void wait_begin(struct api_call *api, enum wait_scope scope, uint64_t handle, uint32_t flags);
void wait_end(struct api_call *api);
void wait_note_failure(struct api_call *api);
void wait_forget_polls(void);
void wait_forget_failure(uint64_t context);
decode_step enter_stream_wait, enter_event_wait, enter_context_wait, enter_named_context_wait, enter_implicit_wait,
    enter_copy;
decode_step enter_query, query_stream, query_event, query_elapsed_time;

// ordering.c
void describe_event(struct api_call *api, enum record_type type, uint64_t stream, uint64_t event);
void describe_values(struct api_call *api, uint64_t stream, const CUstreamBatchMemOpParams *operations, size_t count);
void describe_marker(struct api_call *api, enum record_type type, uint64_t stream);
decode_step record_event, wait_for_event, use_context_event, use_value32, use_value64, use_values, mark_stream;
decode_step wait_outside_cuda, count_unmodelled;

// host_functions.c
void describe_host_node(struct api_call *api, const CUDA_HOST_NODE_PARAMS *node);
decode_step enter_host_function, exit_host_function, enter_host_node, enter_any_node, reveal_host_node;
decode_step reveal_any_node;

// launches.c
void describe_kernel_node(struct api_call *api, const CUDA_KERNEL_NODE_PARAMS *node);
decode_step launch_kernel, launch_cooperative_kernel, launch_configured_kernel, launch_on_devices;
decode_step set_old_block, set_old_word, set_old_bytes, launch_old_kernel;

// transfers.c
size_t format_element_size(CUarray_format format, unsigned channels); // 0 for a format that we cannot size
void describe_copy_node(struct api_call *api, const CUDA_MEMCPY3D *node);
void describe_fill_node(struct api_call *api, const CUDA_MEMSET_NODE_PARAMS *node);
decode_step enter_linear_copy, copy_linear, copy_peer, copy_with_array, copy_2d, copy_3d, copy_3d_peer, copy_batch,
    copy_3d_batch;
decode_step copy_with_attributes, copy_3d_with_attributes, fill_linear, fill_2d, discard_batch, decompress_batch;

// memory.c
void describe_memory(struct api_call *api, enum record_type type, uint64_t stream, uint64_t address, uint64_t size);
decode_step allocate, allocate_pitched, register_host, alias_host, allocate_array, import_memory, map_memory;
decode_step enter_free, enter_free_host, free_memory, unmap_memory, allocate_in_stream, free_in_stream;
decode_step create_texture, destroy_texture;

// sharing.c
decode_step export_event, import_event, export_memory, import_shared_memory, export_pool_memory, import_pool_memory;
decode_step export_handle, import_handle, enter_release_handle;

// tensor_maps.c
decode_step encode_tensor_map, enter_replace_tensor_address, replace_tensor_address;

// images.c
uint32_t images_find(const void *owner);
// The image to name for a kernel of this one: a closed twin of it, if the kernel's name gives a closed library away.
uint32_t images_for_kernel(uint32_t id, const char *mangled);
// For a module that the driver is loading on this thread. `library` may be NULL.
bool images_module_is_closed(CUlibrary library);
decode_step load_image, load_image_file, share_image, unload_image, add_link_data, add_link_file, complete_link;
decode_step find_variable;

// nodes.c
void nodes_describe(struct api_call *api, CUgraphNode node);
decode_step add_node, add_child_node, add_any_node, set_node, set_any_node, set_exec_node, set_exec_host_node;
decode_step set_any_exec_node, enable_node;

// graphs.c
void graphs_note_bodies(CUgraphNode node, const CUgraph *bodies, size_t count);
void graphs_send_copies(struct api_call *api, CUgraph copy, CUgraph original);
void graphs_send_child_update(struct api_call *api, CUgraphExec exec, CUgraphNode node, CUgraph child);
decode_step clone_graph, enter_destroy_graph, instantiate_graph, instantiate_with_parameters;
decode_step update_exec, launch_graph;

// user_objects.c
// A clone, a parent or an executable graph takes references to the graph's objects. An update drops its earlier ones.
void user_objects_pass_on(struct api_call *api, void *heir, CUgraph graph, bool is_exec);
void user_objects_drop(void *handle);
void user_objects_note_launch(struct api_call *api, CUgraphExec exec, uint64_t stream);
decode_step enter_create_user_object, create_user_object, retain_user_object, enter_release_user_object;
decode_step enter_destroy_exec;

// work.c
decode_step begin_capture, enter_end_capture, end_capture;
