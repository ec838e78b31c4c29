#include "support/script.h"

#include <string.h>

#include "base/text.h"
#include "trace/schema.h"

enum { CALL_NAME = 1, BLOCK_THREADS = 64 };

struct script script;

void script_send(enum record_type type, const void *fixed, const void *tail, size_t tail_size) {
    struct record *record = record_create(type, fixed, tail, tail_size);
    if (script.node && record_is_work(record)) {
        size_t used = sizeof *script.node + script.node->count;
        script.node = alloc_resize(script.node, used + record->size);
        memcpy((char *)script.node + used, record, record->size);
        script.node->count += record->size;
    } else {
        script.take(script.self, record);
    }
    free(record);
}

void script_start_process(uint32_t id, int rank, int ranks) {
    static const char strings[] = "host\0./app";
    memset(script.has_stack, 0, sizeof script.has_stack);
    script.kernels = 0;
    script_send(RECORD_SWITCH, &(struct text_record){.id = id}, NULL, 0);
    script_send(RECORD_PROCESS,
                &(struct process_record){.pid = (int32_t)id, .rank = rank, .ranks = ranks, .argument_count = 1},
                strings, sizeof strings);
    script_send(RECORD_NAME, &(struct text_record){.id = CALL_NAME}, "cuCall", sizeof "cuCall");
}

void script_begin(record_taker *take, void *self, uint32_t run_flags) {
    script =
        (struct script){take, self, .next_handle = 0x1000, .next_address = 1ULL << 40, .context = 0x100, .thread = 1};
    script_send(RECORD_RUN, &(struct text_record){.id = run_flags, .count = 1}, "./app", sizeof "./app");
    script_start_process(1, -1, 0);
}

void script_end(void) {
    script_send(RECORD_RUN_END, &(struct end_record){0}, NULL, 0);
}

struct call script_call(uint32_t flags) {
    uint32_t stack = script.line % COUNT_OF(script.has_stack);
    if (!script.has_stack[stack]) {
        struct text tail = {0};
        text_add_bytes(&tail, (const char *)&(struct frame_item){.line = script.line}, sizeof(struct frame_item));
        text_add(&tail, "main%capp.cu%c%s%c%c", 0, 0, script.module ? script.module : "app", 0, 0);
        script_send(RECORD_FRAMES, &(struct frames_record){.stack = stack, .count = 1}, tail.chars, tail.length);
        free(tail.chars);
        script.has_stack[stack] = true;
    }
    script.time += 10;
    return (struct call){script.time, script.time + 5, script.context, script.thread, stack, CALL_NAME, flags};
}

void script_handle(enum record_type type, uint64_t handle, uint32_t flags) {
    script_send(type, &(struct handle_record){.call = script_call(flags), .handle = handle}, NULL, 0);
}

uint64_t new_stream(uint32_t flags) {
    script_handle(RECORD_STREAM, ++script.next_handle, flags);
    return script.next_handle;
}

uint64_t new_event(void) {
    script_handle(RECORD_EVENT, ++script.next_handle, 0);
    return script.next_handle;
}

static uint64_t send_memory(enum record_type type, uint64_t stream, uint64_t address, uint64_t size,
                            enum memory_kind kind) {
    script_send(type, &(struct memory_record){.call = script_call(0), stream, address, size, .memory = kind}, NULL, 0);
    return address;
}

uint64_t new_memory(enum memory_kind kind, uint64_t size) {
    return send_memory(RECORD_ALLOC, 0, (script.next_address += size) - size, size, kind);
}

uint64_t new_memory_in(uint64_t stream, uint64_t size) {
    return send_memory(RECORD_STREAM_ALLOC, stream, (script.next_address += size) - size, size, MEMORY_POOL);
}

void free_in(uint64_t stream, uint64_t address) {
    send_memory(RECORD_STREAM_FREE, stream, address, 0, MEMORY_POOL);
}

void free_memory(uint64_t address) {
    send_memory(RECORD_FREE, 0, address, 0, MEMORY_DEVICE);
}

uint64_t place(enum memory_kind kind, uint64_t address, uint64_t size, uint64_t backing) {
    script_send(RECORD_ALLOC, &(struct memory_record){.call = script_call(0), 0, address, size, backing, kind}, NULL,
                0);
    return address;
}

void take_away(enum memory_kind kind, uint64_t address, uint64_t size) {
    script_send(RECORD_FREE, &(struct memory_record){.call = script_call(0), 0, address, size, .memory = kind}, NULL,
                0);
}

struct operand_item operand(enum access_mode mode, enum memory_kind memory, uint64_t address, uint64_t size) {
    return (struct operand_item){region_of_range(address, size), .mode = mode, .memory = memory};
}

void transfer(uint64_t stream, uint32_t flags, const struct operand_item *operands, uint32_t count) {
    script_send(RECORD_TRANSFER,
                &(struct transfer_record){.call = script_call(flags), .stream = stream, .count = count}, operands,
                count * sizeof *operands);
}

void writes(uint64_t stream, uint64_t address, uint64_t size) {
    struct operand_item target = operand(ACCESS_WRITE, MEMORY_DEVICE, address, size);
    transfer(stream, TRANSFER_ASYNC | TRANSFER_FILL, &target, 1);
}

void reads(uint64_t stream, uint64_t address, uint64_t size) {
    struct operand_item source = operand(ACCESS_READ, MEMORY_DEVICE, address, size);
    transfer(stream, TRANSFER_ASYNC, &source, 1);
}

uint32_t new_kernel_of(const char *name, const char *ptx, uint32_t words, uint32_t image, uint32_t code_flags) {
    struct text tail = {0};
    for (uint32_t i = 0; i < words; i++) {
        struct parameter_item parameter = {i * sizeof(uint64_t), sizeof(uint64_t)};
        text_add_bytes(&tail, (const char *)&parameter, sizeof parameter);
    }
    text_add(&tail, "%s", name);
    script_send(RECORD_KERNEL, &(struct kernel_record){.id = ++script.kernels, .count = words, .image = image},
                tail.chars, tail.length + 1);
    tail.length = 0;
    text_add(&tail, "%s%cno PTX", ptx, '\0');
    script_send(RECORD_KERNEL_CODE, &(struct kernel_code_record){.kernel = script.kernels, .flags = code_flags},
                tail.chars, tail.length + 1);
    free(tail.chars);
    return script.kernels;
}

uint32_t new_kernel(const char *name, const char *ptx) {
    return new_kernel_of(name, ptx, 1, 0, 0);
}

void launch_with(uint64_t stream, uint32_t kernel, const uint64_t *words, uint32_t count, uint32_t flags) {
    uint32_t size = count * sizeof *words;
    script_send(
        RECORD_LAUNCH,
        &(struct launch_record){.call = script_call(flags), stream, {1, 1, 1}, {BLOCK_THREADS, 1, 1}, kernel, size},
        words, size);
}

void launch(uint64_t stream, uint32_t kernel, uint64_t pointer, uint32_t flags) {
    launch_with(stream, kernel, &pointer, 1, flags);
}

void pair(enum record_type type, uint64_t stream, uint64_t object) {
    script_send(type, &(struct pair_record){.call = script_call(0), .stream = stream, .object = object}, NULL, 0);
}

void value(enum record_type type, uint64_t stream, uint64_t address, uint64_t number) {
    script_send(
        type, &(struct value_record){.call = script_call(0), stream, address, number, sizeof(uint32_t), VALUE_AT_LEAST},
        NULL, 0);
}

void host_waits(enum wait_scope scope, uint64_t handle, uint32_t flags) {
    struct wait_record wait = {.call = script_call(flags), .handle = handle, .scope = scope};
    if (!(flags & WAIT_QUERY))
        script_send(RECORD_WAIT_BEGIN, &wait, NULL, 0);
    script_send(RECORD_WAIT_END, &wait, NULL, 0);
}

void host_touches(enum access_mode mode, uint64_t address, uint64_t size, uint64_t token) {
    script_send(
        RECORD_HOST_ACCESS,
        &(struct host_access_record){.call = script_call(0), token, region_of_range(address, size), .mode = mode}, NULL,
        0);
}

void begin_node(void) {
    script.node = NEW(struct node_record);
}

uint64_t end_node(void) {
    struct node_record *node = script.node;
    script.node = NULL;
    node->call = script_call(0);
    node->node = ++script.next_handle;
    script_send(RECORD_NODE, node, RECORD_ITEMS(node), node->count);
    free(node);
    return script.next_handle;
}

uint64_t instantiate(const uint64_t *nodes, size_t node_count, const uint32_t *edges, size_t edge_count) {
    ARRAY(struct shape_item) items = {0};
    for (size_t i = 0; i < node_count; i++)
        ARRAY_PUSH(items, (struct shape_item){nodes[i], 0, SHAPE_NODE});
    for (size_t i = 0; i < edge_count; i++)
        ARRAY_PUSH(items, (struct shape_item){edges[2 * i], edges[2 * i + 1], SHAPE_EDGE});
    script_send(
        RECORD_EXEC,
        &(struct exec_record){.call = script_call(0), .exec = ++script.next_handle, .count = (uint32_t)items.count},
        items.items, items.count * sizeof *items.items);
    ARRAY_FREE(items);
    return script.next_handle;
}
