// The decoders, driven with the toolkit's own parameter structs and a driver that knows three kinds of address.
#include "cuda/decode.h"
#include "cuda/decoders.h"
#include "cuda/later_calls.h"
#include "support/captured_shim.h"
#include "support/check.h"
#include "trace/schema.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGEABLE = 0x10000, PINNED = 0x20000, DEVICE = 0x30000, POOL = 0x40000, ADDRESS_KIND = 0xf0000 };
#define CONTEXT ((CUcontext)0x100)
#define STREAM ((CUstream)0x200)
#define CAPTURING ((CUstream)0x300)
#define NODE ((CUgraphNode)0x400)
#define KERNEL ((CUfunction)0x500)

static CUresult pointer_attributes(unsigned count, CUpointer_attribute *questions, void **answers,
                                   CUdeviceptr address) {
    uint64_t kind = address & ADDRESS_KIND;
    for (unsigned i = 0; i < count; i++) {
        if (questions[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && kind != PAGEABLE)
            *(unsigned *)answers[i] = kind == PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        if (questions[i] == CU_POINTER_ATTRIBUTE_CONTEXT && kind == DEVICE)
            *(CUcontext *)answers[i] = CONTEXT;
    }
    return CUDA_SUCCESS;
}

// The kernel takes a char and a pointer.
static CUresult function_parameter(CUfunction function, size_t index, size_t *offset, size_t *size) {
    *offset = 8 * index;
    *size = index ? 8 : 1;
    return function == KERNEL && index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult capture_info(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                             CUgraph *graph __attribute__((unused)), const CUgraphNode **frontier,
                             const CUgraphEdgeData **edges, size_t *count) {
    static const CUgraphNode last = NODE; // NOLINT(misc-misplaced-const): the handle is what is constant
    *status = stream == CAPTURING ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    *id = 5;
    *frontier = &last;
    *edges = NULL;
    *count = 1;
    return CUDA_SUCCESS;
}

static void call_giving(CUresult result, const char *name, const void *parameters) {
    struct bound_call bound;
    driver = (struct driver){.pointer_attributes = pointer_attributes,
                             .function_parameter = function_parameter,
                             .capture_info = capture_info};
    captured_clear();
    assert_true(decode_bind(name, &bound));
    decode_enter(&bound, parameters, CONTEXT);
    decode_exit(CONTEXT, result);
}

#define CALL(name, ...) call_giving(CUDA_SUCCESS, #name, &(name##_params){__VA_ARGS__})

static const struct transfer_record *transfer(void) {
    assert_non_null(captured_last(RECORD_TRANSFER));
    return captured_last(RECORD_TRANSFER);
}

static void assert_operand(uint32_t index, enum access_mode mode, enum memory_kind memory, struct region expected) {
    assert_true(index < transfer()->count);
    struct operand_item operand = ((const struct operand_item *)RECORD_ITEMS(transfer()))[index];
    assert_int_equal(operand.mode, mode);
    assert_int_equal(operand.memory, memory);
    region_normalise(&operand.region);
    assert_memory_equal(&operand.region, &expected, sizeof expected);
}

TEST(null_stream_is_decided_by_each_calls_variant) {
    CALL(cuMemsetD8Async, DEVICE, 0, 4, NULL);
    assert_int_equal(transfer()->stream, STREAM_HANDLE_LEGACY);
    CALL(cuMemsetD8Async_ptsz, DEVICE, 0, 4, NULL);
    assert_int_equal(transfer()->stream, STREAM_HANDLE_PER_THREAD);
    CALL(cuMemsetD8Async_ptsz, DEVICE, 0, 4, CU_STREAM_LEGACY);
    assert_int_equal(transfer()->stream, STREAM_HANDLE_LEGACY);
    CALL(cuMemsetD8_v2_ptds, DEVICE, 0, 4);
    assert_int_equal(transfer()->stream, STREAM_HANDLE_PER_THREAD);
    assert_int_equal(transfer()->call.flags, TRANSFER_FILL);
}

TEST(copies_class_their_ends_by_what_the_driver_says) {
    CALL(cuMemcpyAsync, PAGEABLE, DEVICE, 40, STREAM);
    assert_operand(0, ACCESS_READ, MEMORY_DEVICE, region_of_range(DEVICE, 40));
    assert_operand(1, ACCESS_WRITE, MEMORY_PAGEABLE, region_of_range(PAGEABLE, 40));
    assert_int_equal(transfer()->stream, HANDLE(STREAM));
    CALL(cuMemcpyHtoD_v2, DEVICE, (void *)PINNED, 8);
    assert_operand(0, ACCESS_READ, MEMORY_PINNED, region_of_range(PINNED, 8));
    CALL(cuMemcpyPeerAsync, DEVICE, CONTEXT, POOL, (CUcontext)0x101, 8, STREAM);
    assert_operand(0, ACCESS_READ, MEMORY_DEVICE, region_of_range(POOL, 8));
    assert_int_equal(transfer()->call.flags, TRANSFER_ASYNC | TRANSFER_PEER);
}

static void allocate_at(uint64_t address, size_t size, bool pinned) {
    if (pinned)
        CALL(cuMemHostAlloc, &(void *){(void *)address}, size, 0);
    else
        CALL(cuMemAlloc_v2, &(CUdeviceptr){address}, size);
}

static void assert_pointers(uint64_t address, const struct pointer_item *items, uint32_t count) {
    const struct pointers_record *record = captured_last(RECORD_POINTERS);
    assert_non_null(record);
    assert_int_equal(record->address, address);
    assert_int_equal(record->count, count);
    assert_memory_equal(RECORD_ITEMS(record), items, count * sizeof *items);
}

TEST(an_upload_sends_only_its_words_that_point_into_live_allocations) {
    const uint64_t words[] = {0x5ec7e7, DEVICE + 8, DEVICE + 64, 0, DEVICE};
    allocate_at(DEVICE, 64, false);
    memcpy((void *)PAGEABLE, words, sizeof words);
    CALL(cuMemcpyHtoD_v2, DEVICE, (void *)PAGEABLE, sizeof words);
    assert_pointers(DEVICE, (struct pointer_item[]){{8, DEVICE + 8}, {32, DEVICE}}, 2);
    CALL(cuMemFree_v2, DEVICE);
    CALL(cuMemcpyHtoD_v2, DEVICE, (void *)PAGEABLE, sizeof words);
    assert_null(captured_last(RECORD_POINTERS));
}

TEST(an_upload_is_read_only_for_as_long_as_it_has_pointers) {
    uint64_t *words = memset((void *)PAGEABLE, 0, 3 * 4096);
    allocate_at(DEVICE, 64, false);
    words[0] = words[2 * 512] = DEVICE;
    CALL(cuMemcpyHtoD_v2, DEVICE, words, 3 * 4096);
    assert_pointers(DEVICE, (struct pointer_item[]){{0, DEVICE}}, 1);
    CALL(cuMemFree_v2, DEVICE);
}

static void launch_on(uint64_t pointer) {
    CALL(cuLaunchKernel, KERNEL, 1, 1, 1, 1, 1, 1, 0, STREAM, (void *[]){&(char){0}, &pointer}, NULL);
}

TEST(a_launch_follows_pointers_through_pinned_memory_until_that_is_freed) {
    uint64_t *outer = (void *)PINNED, *inner = outer + 8;
    allocate_at(DEVICE, 64, false);
    allocate_at(PINNED, 16, true);
    allocate_at(PINNED + 64, 16, true);
    outer[0] = inner[0] = PINNED + 64;
    inner[1] = DEVICE;
    launch_on(PINNED);
    assert_int_equal(captured_count(RECORD_POINTERS), 2);
    assert_pointers(PINNED + 64, (struct pointer_item[]){{0, PINNED + 64}, {8, DEVICE}}, 2);
    CALL(cuMemFreeHost, outer);
    launch_on(PINNED);
    assert_null(captured_last(RECORD_POINTERS));
    CALL(cuMemFreeHost, inner);
    CALL(cuMemFree_v2, DEVICE);
}

TEST(pitched_copies_keep_their_rows) {
    CALL(cuMemcpy2DAsync_v2,
         &(CUDA_MEMCPY2D){.srcXInBytes = 4,
                          .srcY = 2,
                          .srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = (void *)PINNED,
                          .srcPitch = 64,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = DEVICE,
                          .dstPitch = 16,
                          .WidthInBytes = 16,
                          .Height = 3},
         STREAM);
    assert_operand(0, ACCESS_READ, MEMORY_PINNED, (struct region){PINNED + 132, 16, {{64, 3}}});
    assert_operand(1, ACCESS_WRITE, MEMORY_DEVICE, region_of_range(DEVICE, 48));
    CALL(cuMemcpy3D_v2, &(CUDA_MEMCPY3D){.srcZ = 1,
                                         .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                         .srcDevice = DEVICE,
                                         .srcPitch = 32,
                                         .srcHeight = 10,
                                         .dstY = 1,
                                         .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                         .dstArray = (CUarray)0x600,
                                         .WidthInBytes = 8,
                                         .Height = 2,
                                         .Depth = 4});
    assert_operand(0, ACCESS_READ, MEMORY_DEVICE, (struct region){DEVICE + 320, 8, {{32, 2}, {320, 4}}});
    assert_operand(
        1, ACCESS_WRITE, MEMORY_ARRAY,
        (struct region){1 << ARRAY_ROW_SHIFT, 8, {{1 << ARRAY_ROW_SHIFT, 2}, {1ULL << ARRAY_LAYER_SHIFT, 4}}});
}

TEST(copies_of_arrays_take_their_offsets) {
    CALL(cuMemcpyAtoD_v2, DEVICE, (CUarray)0x600, 12, 20);
    assert_operand(0, ACCESS_READ, MEMORY_ARRAY, region_of_range(12, 20));
    assert_operand(1, ACCESS_WRITE, MEMORY_DEVICE, region_of_range(DEVICE, 20));
    CALL(cuMemcpyHtoAAsync_v2, (CUarray)0x600, 12, (void *)PINNED, 20, STREAM);
    assert_operand(1, ACCESS_WRITE, MEMORY_ARRAY, region_of_range(12, 20));
}

TEST(memsets_count_in_elements) {
    CALL(cuMemsetD16_v2, DEVICE, 0, 5);
    assert_operand(0, ACCESS_WRITE, MEMORY_DEVICE, region_of_range(DEVICE, 10));
    CALL(cuMemsetD2D8_v2, DEVICE, 100, 0, 3, 2);
    assert_operand(0, ACCESS_WRITE, MEMORY_DEVICE, (struct region){DEVICE, 3, {{100, 2}}});
    CALL(cuMemsetD2D32Async, DEVICE, 100, 0, 3, 2, STREAM);
    assert_operand(0, ACCESS_WRITE, MEMORY_DEVICE, (struct region){DEVICE, 12, {{100, 2}}});
}

TEST(batch_applies_each_attribute_from_its_index) {
#if CUDA_VERSION >= 13000
    CALL(cuMemcpyBatchAsync_v2, (CUdeviceptr[]){DEVICE, DEVICE + 8}, (CUdeviceptr[]){PINNED, PAGEABLE},
         (size_t[]){8, 4}, 2,
         (CUmemcpyAttributes[]){{.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM},
                                {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_ANY}},
         (size_t[]){0, 1}, 2, STREAM);
    const struct operand_item *operands = RECORD_ITEMS(transfer());
    assert_operand(3, ACCESS_WRITE, MEMORY_DEVICE, region_of_range(DEVICE + 8, 4));
    assert_int_equal(operands[0].flags, 0);
    assert_int_equal(operands[2].flags, OPERAND_READ_ANY_TIME);
#else
    skip();
#endif
}

TEST(failed_and_empty_calls_touch_nothing) {
    call_giving(CUDA_ERROR_INVALID_VALUE, "cuMemcpyAsync", &(cuMemcpyAsync_params){DEVICE, PAGEABLE, 4, STREAM});
    assert_null(captured_last(RECORD_TRANSFER));
    assert_non_null(captured_last(RECORD_WAIT_END));
    CALL(cuMemcpyAsync, DEVICE, PINNED, 0, STREAM);
    assert_int_equal(transfer()->count, 0);
}

TEST(only_a_copy_that_may_block_says_when_it_begins) {
    CALL(cuMemcpyAsync, DEVICE, PINNED, 4, STREAM);
    assert_null(captured_last(RECORD_WAIT_BEGIN));
    CALL(cuMemcpyAsync, PINNED, DEVICE, 4, STREAM);
    assert_null(captured_last(RECORD_WAIT_BEGIN));
    CALL(cuMemcpyAsync, PAGEABLE, DEVICE, 4, STREAM);
    assert_non_null(captured_last(RECORD_WAIT_BEGIN));
    CALL(cuMemcpyAsync, PINNED, PINNED + 4, 4, STREAM);
    assert_non_null(captured_last(RECORD_WAIT_BEGIN));
    CALL(cuMemcpy, DEVICE, PINNED, 4);
    assert_non_null(captured_last(RECORD_WAIT_BEGIN));
}

static void assert_launch(uint32_t flags) {
    const struct launch_record *launch = captured_last(RECORD_LAUNCH);
    assert_non_null(launch);
    assert_int_equal(launch->call.flags, flags);
    assert_int_equal(launch->stream, HANDLE(STREAM));
    assert_memory_equal(launch->grid, ((uint32_t[]){2, 3, 1}), sizeof launch->grid);
    assert_int_equal(launch->block[0], 32);
    assert_int_equal(launch->count, 16);
    assert_memory_equal(RECORD_ITEMS(launch), ((uint64_t[]){7, DEVICE}), 16);
}

TEST(every_form_of_launch_packs_the_same_arguments) {
    uint64_t packed[] = {7, DEVICE};
    size_t size = sizeof packed;
    void *arguments[] = {&packed[0], &packed[1]};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_END};
    CALL(cuLaunchKernel, KERNEL, 2, 3, 1, 32, 1, 1, 0, STREAM, arguments, NULL);
    assert_launch(0);
    CALL(cuLaunchKernel, KERNEL, 2, 3, 1, 32, 1, 1, 0, STREAM, NULL, extra);
    assert_launch(0);
    assert_null(captured_last(RECORD_KERNEL));
    CALL(cuLaunchCooperativeKernel, KERNEL, 2, 3, 1, 32, 1, 1, 0, STREAM, arguments);
    assert_launch(0);
    CALL(cuLaunchCooperativeKernelMultiDevice, &(CUDA_LAUNCH_PARAMS){KERNEL, 2, 3, 1, 32, 1, 1, 0, STREAM, arguments},
         1, 0);
    assert_launch(0);
    CUlaunchAttribute overlap = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    CALL(cuLaunchKernelEx, &(CUlaunchConfig){2, 3, 1, 32, 1, 1, 0, STREAM, &overlap, 1}, KERNEL, arguments, NULL);
    assert_launch(LAUNCH_PROGRAMMATIC);
    CALL(cuFuncSetBlockShape, KERNEL, 32, 1, 1);
    CALL(cuParamSeti, KERNEL, 0, 7);
    CALL(cuParamSetv, KERNEL, 8, &packed[1], 8);
    CALL(cuLaunchGridAsync, KERNEL, 2, 3, STREAM);
    assert_launch(0);
}

TEST(captured_work_becomes_a_node_and_does_not_run) {
    CALL(cuStreamBeginCapture_v2, CAPTURING, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CALL(cuMemsetD8Async, DEVICE, 0, 4, CAPTURING);
    const struct node_record *node = captured_last(RECORD_NODE);
    assert_null(captured_last(RECORD_TRANSFER));
    assert_int_equal(node->node, HANDLE(NODE));
    assert_int_equal(((const struct record *)RECORD_ITEMS(node))->type, RECORD_TRANSFER);
    CALL(cuEventRecord, (CUevent)0x700, CAPTURING);
    assert_int_equal(captured.records.count, 0);
    CALL(cuMemsetD8Async, DEVICE, 0, 4, STREAM);
    assert_non_null(transfer());
}

TEST(polls_leave_one_record_at_most) {
    call_giving(CUDA_ERROR_NOT_READY, "cuStreamQuery", &(cuStreamQuery_params){STREAM});
    assert_int_equal(captured.records.count, 0);
    CALL(cuStreamQuery, STREAM);
    assert_int_equal(captured_count(RECORD_WAIT_END), 1);
    CALL(cuStreamQuery, STREAM);
    assert_int_equal(captured.records.count, 0);
}

static void other_thread_queues_work(void) {
    struct handle_record record = {{.type = RECORD_MARKER}, streamsan_call("mark"), HANDLE(STREAM)};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

static size_t records_of_query(void) {
    CALL(cuStreamQuery, STREAM);
    return captured_count(RECORD_WAIT_END);
}

TEST(query_is_sent_again_after_work_that_came_right_behind_the_last) {
    other_thread_queues_work();
    captured.after_next = other_thread_queues_work;
    assert_int_equal(records_of_query(), 1);
    assert_int_equal(records_of_query(), 1);
    assert_int_equal(records_of_query(), 0);
}

TEST(query_is_sent_again_after_work_that_came_during_the_last) {
    struct bound_call bound;
    cuStreamQuery_params parameters = {STREAM};
    assert_true(decode_bind("cuStreamQuery", &bound));
    decode_enter(&bound, &parameters, CONTEXT);
    other_thread_queues_work();
    decode_exit(CONTEXT, CUDA_SUCCESS);
    assert_int_equal(records_of_query(), 1);
    assert_int_equal(records_of_query(), 0);
}

static void queue_work_on_entry(struct api_call *api) {
    (void)api;
    decode_precede_with(NULL);
    other_thread_queues_work();
}

TEST(query_covers_work_that_came_just_as_it_was_entered) {
    decode_precede_with(queue_work_on_entry);
    CALL(cuStreamQuery, STREAM);
    assert_true(record_call(captured_last(RECORD_WAIT_END))->began > record_call(captured_last(RECORD_MARKER))->ended);
}

TEST(a_pools_blocks_leave_a_repeated_query_a_repeat) {
    struct memory_record block = {.head.type = RECORD_ALLOC, .address = DEVICE, .size = 512, .memory = MEMORY_BLOCK};
    CALL(cuEventQuery, (CUevent)0x770);
    assert_int_equal(captured_count(RECORD_WAIT_END), 1);
    streamsan_emit(&block.head, sizeof block, NULL, 0);
    CALL(cuEventQuery, (CUevent)0x770);
    assert_int_equal(captured_count(RECORD_WAIT_END), 0);
}

TEST(other_threads_queries_and_definitions_leave_a_repeat_a_repeat) {
    other_thread_queues_work();
    assert_int_equal(records_of_query(), 1);
    struct wait_record query = {{.type = RECORD_WAIT_END}, {.thread = 2, .flags = WAIT_QUERY}, .scope = WAIT_STREAM};
    streamsan_emit(&query.head, sizeof query, NULL, 0);
    streamsan_emit_text(RECORD_NAME, 9, "cuEventQuery");
    assert_int_equal(records_of_query(), 0);
}

TEST(free_waits_in_practice_unless_the_memory_is_a_pools) {
    CALL(cuMemFree_v2, DEVICE);
    assert_int_equal(record_call(captured_last(RECORD_WAIT_END))->flags, WAIT_IN_PRACTICE);
    CALL(cuMemFree_v2, POOL);
    assert_null(captured_last(RECORD_WAIT_END));
    assert_non_null(captured_last(RECORD_FREE));
    CALL(cuMemFree_v2, 0);
    assert_int_equal(captured.records.count, 0);
}

TEST(allocations_give_their_kind_and_size) {
    CALL(cuMemAllocPitch_v2, &(CUdeviceptr){DEVICE}, &(size_t){512}, 100, 3, 4);
    const struct memory_record *memory = captured_last(RECORD_ALLOC);
    assert_int_equal(memory->size, 1536);
    CALL(cuMemHostAlloc, &(void *){(void *)PINNED}, 64, 0);
    memory = captured_last(RECORD_ALLOC);
    assert_int_equal(memory->address, PINNED);
    assert_int_equal(memory->memory, MEMORY_PINNED);
    CALL(cuMemAllocFromPoolAsync, &(CUdeviceptr){POOL}, 64, NULL, STREAM);
    memory = captured_last(RECORD_STREAM_ALLOC);
    assert_int_equal(memory->stream, HANDLE(STREAM));
    assert_int_equal(memory->memory, MEMORY_POOL);
}

static void note_run(void *runs) {
    ++*(int *)runs;
    assert_non_null(captured_last(RECORD_HOST_FUNCTION_START));
}

TEST(host_function_is_seen_to_start_and_still_gets_its_data) {
    int runs = 0;
    cuLaunchHostFunc_params parameters = {STREAM, note_run, &runs};
    call_giving(CUDA_SUCCESS, "cuLaunchHostFunc", &parameters);
    parameters.fn(parameters.userData);
    assert_int_equal(runs, 1);
    assert_int_equal(record_handle(captured_last(RECORD_HOST_FUNCTION_START)),
                     ((const struct pair_record *)captured_last(RECORD_HOST_FUNCTION))->object);
}

TEST(batch_of_memory_operations_keeps_its_order) {
    CUstreamBatchMemOpParams operations[] = {{.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, DEVICE, .value = 3}},
                                             {.waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_64, PINNED,
                                                            .value64 = 1ULL << 40, .flags = CU_STREAM_WAIT_VALUE_EQ}}};
    CALL(cuStreamBatchMemOp_v2, STREAM, 2, operations, 0);
    const struct value_record *wait = (const void *)captured.records.items[captured.records.count - 1];
    assert_int_equal(((const struct value_record *)captured_last(RECORD_VALUE_WRITE))->value, 3);
    assert_int_equal(wait->value, 1ULL << 40);
    assert_int_equal(wait->test, VALUE_EQUAL);
}

TEST(unknown_calls_are_blind_spots_only_if_they_may_queue_work) {
    struct bound_call bound;
    call_giving(CUDA_SUCCESS, "cuMemFutureAsync_ptsz", NULL);
    assert_string_equal(record_string(captured_last(RECORD_BLIND_SPOT)), "call not modelled: cuMemFutureAsync_ptsz");
    call_giving(CUDA_SUCCESS, "cuMemcpyHtoD", NULL);
    assert_non_null(captured_last(RECORD_BLIND_SPOT));
    assert_false(decode_bind("cuCtxGetDevice", &bound));
    assert_false(decode_bind("cuStreamIsCapturing_ptsz", &bound));
}

TEST(a_call_newer_than_the_table_is_silent_only_if_it_asks) {
    struct bound_call bound;
    assert_true(decode_bind_unreviewed("cuEventSignal", &bound));
    assert_false(decode_bind_unreviewed("cuEventGetId", &bound));
    call_giving(CUDA_SUCCESS, "cuStreamBeginCaptureToCig", NULL);
    assert_non_null(captured_last(RECORD_BLIND_SPOT));
}

static void count_call(void *calls) {
    ++*(int *)calls;
}

TEST(calls_added_after_cuda_13_0_are_followed) {
    int calls = 0;
    cuLaunchHostFunc_params function = {STREAM, count_call, &calls};
    call_giving(CUDA_SUCCESS, "cuLaunchHostFunc_v2", &function);
    assert_int_equal(record_handle(captured_last(RECORD_HOST_FUNCTION)), HANDLE(STREAM));
    function.fn(function.userData);
    assert_int_equal(calls, 1);
    assert_non_null(captured_last(RECORD_HOST_FUNCTION_START));
#if CUDA_VERSION >= 12080
    CUmemcpyAttributes attributes = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL};
    call_giving(CUDA_SUCCESS, "cuMemcpyWithAttributesAsync_ptsz",
                &(struct copy_with_attributes){DEVICE, PINNED, 24, &attributes, NULL});
    assert_operand(0, ACCESS_READ, MEMORY_PINNED, region_of_range(PINNED, 24));
    assert_operand(1, ACCESS_WRITE, MEMORY_DEVICE, region_of_range(DEVICE, 24));
    assert_int_equal(((const struct operand_item *)RECORD_ITEMS(transfer()))->flags, OPERAND_READ_IN_CALL);
    assert_int_equal(transfer()->stream, STREAM_HANDLE_PER_THREAD);
#endif
}

TEST(a_sticky_error_ends_all_of_the_contexts_work) {
    call_giving(CUDA_ERROR_ASSERT, "cuStreamSynchronize", &(cuStreamSynchronize_params){STREAM});
    const struct wait_record *wait = captured_last(RECORD_WAIT_END);
    assert_true(wait->scope == WAIT_CONTEXT && wait->handle == HANDLE(CONTEXT) && !wait->call.flags);
    call_giving(CUDA_ERROR_INVALID_HANDLE, "cuStreamSynchronize", &(cuStreamSynchronize_params){STREAM});
    wait = captured_last(RECORD_WAIT_END);
    assert_true(wait->scope == WAIT_STREAM && wait->call.flags == WAIT_FAILED);
    assert_true(decode_context_has_failed(CONTEXT));
    decode_context_end(CONTEXT);
    assert_false(decode_context_has_failed(CONTEXT));
}

TEST(a_user_objects_destructor_knows_of_the_launches_that_held_it) {
    int calls = 0;
    CUuserObject object = (CUuserObject)0x600;
    CUgraph graph = (CUgraph)0x700, clone = (CUgraph)0x710, plain = (CUgraph)0x720;
    CUgraphExec exec = (CUgraphExec)0x800;
    cuUserObjectCreate_params made = {&object, &calls, count_call, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC};
    call_giving(CUDA_SUCCESS, "cuUserObjectCreate", &made);
    CALL(cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    CALL(cuGraphClone, &clone, graph);
    CALL(cuGraphInstantiateWithFlags, &exec, clone, 0);
    CALL(cuGraphLaunch, exec, STREAM);
    struct pair_record recorded = *(const struct pair_record *)captured_last(RECORD_EVENT_RECORD);
    assert_int_equal(recorded.stream, HANDLE(STREAM));
    CALL(cuGraphExecUpdate_v2, exec, plain, NULL);
    CALL(cuGraphLaunch, exec, STREAM);
    assert_null(captured_last(RECORD_EVENT_RECORD));
    made.destroy(made.ptr);
    assert_int_equal(calls, 1);
    assert_int_equal(record_handle(captured_last(RECORD_WAIT_END)), recorded.object);
}

static uint32_t flags_of_last_image(void) {
    assert_int_equal(captured_count(RECORD_IMAGE), 1);
    return ((const struct image_record *)captured_last(RECORD_IMAGE))->flags;
}

TEST(a_link_sends_its_output_unless_a_closed_library_went_in) {
    Elf64_Ehdr cubin = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64}, .e_shoff = sizeof cubin};
    void *output = &cubin;
    char ptx[] = ".version 8.0";
    for (uintptr_t closed = 0; closed < 2; closed++) {
        CUlinkState link = (CUlinkState)(0x900 + closed);
        CUlibrary library = (CUlibrary)(0xa00 + closed);
        cubin.e_flags = (uint32_t)closed;
        CALL(cuLinkAddData_v2, link, CU_JIT_INPUT_PTX, ptx, sizeof ptx, .name = "");
        assert_int_equal(flags_of_last_image(), IMAGE_CLOSED);
        if (closed)
            CALL(cuLinkAddFile_v2, link, CU_JIT_INPUT_LIBRARY, .path = "lib/libcufft_static.a");
        CALL(cuLinkComplete, link, .cubinOut = &output);
        assert_true(closed ? !captured_count(RECORD_IMAGE) : !flags_of_last_image());
        CALL(cuLibraryLoadData, &library, .code = &cubin);
        assert_int_equal(captured_count(RECORD_IMAGE), 0);
        assert_int_equal(images_module_is_closed(library), closed);
    }
}

TEST(a_function_that_is_asked_for_again_follows_its_kernels_library) {
    CUlibrary libraries[] = {(CUlibrary)0xb00, (CUlibrary)0xb01};
    CUkernel kernel = (CUkernel)0xb10;
    CUfunction function = (CUfunction)0xb20;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        CALL(cuLibraryLoadData, &libraries[i], .code = ".version 8.0");
    assert_int_not_equal(images_find(libraries[0]), images_find(libraries[1]));
    for (size_t turn = 0; turn < 12; turn++) {
        CALL(cuLibraryGetKernel, &kernel, libraries[turn / 3 % 2], "");
        CALL(cuKernelGetFunction, &function, kernel);
        assert_int_equal(images_find(function), images_find(libraries[turn / 3 % 2]));
    }
}

TEST(a_module_that_nobody_loaded_is_the_drivers_own) {
    assert_true(images_module_is_closed(NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_stream_is_decided_by_each_calls_variant),
        cmocka_unit_test(copies_class_their_ends_by_what_the_driver_says),
        cmocka_unit_test(an_upload_sends_only_its_words_that_point_into_live_allocations),
        cmocka_unit_test(an_upload_is_read_only_for_as_long_as_it_has_pointers),
        cmocka_unit_test(a_launch_follows_pointers_through_pinned_memory_until_that_is_freed),
        cmocka_unit_test(pitched_copies_keep_their_rows),
        cmocka_unit_test(copies_of_arrays_take_their_offsets),
        cmocka_unit_test(memsets_count_in_elements),
        cmocka_unit_test(batch_applies_each_attribute_from_its_index),
        cmocka_unit_test(failed_and_empty_calls_touch_nothing),
        cmocka_unit_test(only_a_copy_that_may_block_says_when_it_begins),
        cmocka_unit_test(every_form_of_launch_packs_the_same_arguments),
        cmocka_unit_test(captured_work_becomes_a_node_and_does_not_run),
        cmocka_unit_test(polls_leave_one_record_at_most),
        cmocka_unit_test(query_is_sent_again_after_work_that_came_right_behind_the_last),
        cmocka_unit_test(query_is_sent_again_after_work_that_came_during_the_last),
        cmocka_unit_test(query_covers_work_that_came_just_as_it_was_entered),
        cmocka_unit_test(a_pools_blocks_leave_a_repeated_query_a_repeat),
        cmocka_unit_test(other_threads_queries_and_definitions_leave_a_repeat_a_repeat),
        cmocka_unit_test(free_waits_in_practice_unless_the_memory_is_a_pools),
        cmocka_unit_test(allocations_give_their_kind_and_size),
        cmocka_unit_test(host_function_is_seen_to_start_and_still_gets_its_data),
        cmocka_unit_test(batch_of_memory_operations_keeps_its_order),
        cmocka_unit_test(a_link_sends_its_output_unless_a_closed_library_went_in),
        cmocka_unit_test(a_function_that_is_asked_for_again_follows_its_kernels_library),
        cmocka_unit_test(a_module_that_nobody_loaded_is_the_drivers_own),
        cmocka_unit_test(unknown_calls_are_blind_spots_only_if_they_may_queue_work),
        cmocka_unit_test(a_call_newer_than_the_table_is_silent_only_if_it_asks),
        cmocka_unit_test(calls_added_after_cuda_13_0_are_followed),
        cmocka_unit_test(a_sticky_error_ends_all_of_the_contexts_work),
        cmocka_unit_test(a_user_objects_destructor_knows_of_the_launches_that_held_it),
    };
    // Decoders read the host's memory.
    if (mmap((void *)PAGEABLE, DEVICE - PAGEABLE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED)
        return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
