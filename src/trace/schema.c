#include "trace/schema.h"

#include <string.h>

#include "base/alloc.h"
#include "trace/library_call.h"

#define FIELD(type, member, hex) \
    { #member, offsetof(struct type, member), sizeof(((struct type *)0)->member), hex }
#define DEC(type, member) FIELD(type, member, false)
#define HEX(type, member) FIELD(type, member, true)
#define STEP(type, n) DEC(type, region.steps[n].stride), DEC(type, region.steps[n].count)
#define REGION(type) HEX(type, region.start), DEC(type, region.width), STEP(type, 0), STEP(type, 1), STEP(type, 2)
#define FIELDS(type, ...) static const struct field type##_fields[] = {__VA_ARGS__, {0}}

FIELDS(text_record, DEC(text_record, id), DEC(text_record, count));
FIELDS(end_record, DEC(end_record, exit_status), DEC(end_record, flags));
FIELDS(test_record, DEC(test_record, time), DEC(test_record, phase));
FIELDS(process_record, DEC(process_record, pid), DEC(process_record, rank), DEC(process_record, ranks),
       HEX(process_record, job));
FIELDS(module_record, HEX(module_record, start), HEX(module_record, end), HEX(module_record, bias));
FIELDS(script_frame_record, HEX(script_frame_record, address), DEC(script_frame_record, line));
FIELDS(stack_record, DEC(stack_record, id));
FIELDS(frames_record, DEC(frames_record, stack));
FIELDS(image_record, DEC(image_record, id), DEC(image_record, offset));
FIELDS(kernel_record, DEC(kernel_record, id), DEC(kernel_record, image), DEC(kernel_record, architecture));
FIELDS(kernel_code_record, DEC(kernel_code_record, kernel), DEC(kernel_code_record, flags));
FIELDS(machine_code_record, DEC(machine_code_record, kernel), DEC(machine_code_record, count));
FIELDS(variable_record, HEX(variable_record, address), DEC(variable_record, size), HEX(variable_record, context),
       DEC(variable_record, image), DEC(variable_record, memory));
FIELDS(context_record, HEX(context_record, context), HEX(context_record, alias_of), DEC(context_record, device),
       DEC(context_record, kind));
FIELDS(tensor_map_record, REGION(tensor_map_record), DEC(tensor_map_record, count));
FIELDS(pointers_record, HEX(pointers_record, address), DEC(pointers_record, size), HEX(pointers_record, source),
       DEC(pointers_record, launch_began));
FIELDS(pointer_item, DEC(pointer_item, offset), HEX(pointer_item, value));
FIELDS(handle_record, HEX(handle_record, handle));
FIELDS(memory_record, HEX(memory_record, stream), HEX(memory_record, address), DEC(memory_record, size),
       HEX(memory_record, backing), DEC(memory_record, memory));
FIELDS(sharing_record, DEC(sharing_record, act), HEX(sharing_record, handle), HEX(sharing_record, key),
       HEX(sharing_record, start), DEC(sharing_record, size));
FIELDS(texture_record, HEX(texture_record, handle), HEX(texture_record, address));
FIELDS(launch_record, HEX(launch_record, stream), DEC(launch_record, kernel), DEC(launch_record, grid[0]),
       DEC(launch_record, grid[1]), DEC(launch_record, grid[2]), DEC(launch_record, block[0]),
       DEC(launch_record, block[1]), DEC(launch_record, block[2]));
FIELDS(bounds_query_record, DEC(bounds_query_record, kernel));
FIELDS(transfer_record, HEX(transfer_record, stream));
FIELDS(pair_record, HEX(pair_record, stream), HEX(pair_record, object));
FIELDS(value_record, HEX(value_record, stream), HEX(value_record, address), DEC(value_record, value),
       DEC(value_record, size), DEC(value_record, test));
FIELDS(wait_record, HEX(wait_record, handle), DEC(wait_record, scope));
FIELDS(accesses_record, DEC(accesses_record, launch_began), HEX(accesses_record, node));
FIELDS(host_access_record, HEX(host_access_record, token), REGION(host_access_record), DEC(host_access_record, mode));
FIELDS(codelet_record, HEX(codelet_record, stream), DEC(codelet_record, task));
FIELDS(node_record, HEX(node_record, node), HEX(node_record, exec), DEC(node_record, capture));
FIELDS(list_record, DEC(list_record, count));
FIELDS(node_enable_record, HEX(node_enable_record, exec), HEX(node_enable_record, node));
FIELDS(exec_record, HEX(exec_record, exec), HEX(exec_record, graph), HEX(exec_record, child));
FIELDS(frame_item, HEX(frame_item, offset), DEC(frame_item, line), DEC(frame_item, function_line),
       DEC(frame_item, twins), DEC(frame_item, flags));
FIELDS(parameter_item, DEC(parameter_item, offset), DEC(parameter_item, size));
FIELDS(operand_item, DEC(operand_item, mode), DEC(operand_item, memory), REGION(operand_item), HEX(operand_item, array),
       HEX(operand_item, context), DEC(operand_item, flags));
FIELDS(node_copy_item, HEX(node_copy_item, copy), HEX(node_copy_item, original));
FIELDS(shape_item, DEC(shape_item, kind), HEX(shape_item, from), DEC(shape_item, to));
FIELDS(library_operand_item, DEC(library_operand_item, mode), REGION(library_operand_item),
       HEX(library_operand_item, flags));
static const struct field word_fields[] = {{"word", 0, sizeof(uint64_t), true}, {0}};

#define ROW(type, layout, ...) [RECORD_##type] = {#type, sizeof(struct layout), .fields = layout##_fields, __VA_ARGS__}
#define COUNTED(layout, size) .count_offset = offsetof(struct layout, count), .item_size = (size)
#define ITEMS(layout, item) COUNTED(layout, sizeof(struct item)), .item_fields = item##_fields
#define WORDS(layout) COUNTED(layout, sizeof(uint64_t)), .item_fields = word_fields
#define STRINGS .has_strings = true

static const struct schema schemas[RECORD_TYPE_LIMIT] = {
    ROW(RUN, text_record, STRINGS),
    ROW(RUN_END, end_record, ),
    ROW(SWITCH, text_record, ),
    ROW(PROCESS_END, end_record, ),
    ROW(FRAMES, frames_record, ITEMS(frames_record, frame_item), STRINGS),
    ROW(KERNEL_CODE, kernel_code_record, STRINGS),
    ROW(RERUN, text_record, STRINGS),
    ROW(MACHINE_CODE, machine_code_record, COUNTED(machine_code_record, 1)),
    ROW(MODULE, module_record, STRINGS),
    ROW(STACK, stack_record, WORDS(stack_record)),
    ROW(IMAGE, image_record, COUNTED(image_record, 1)),
    ROW(SCRIPT_FRAME, script_frame_record, STRINGS),
    ROW(BOUNDS_QUERY, bounds_query_record, COUNTED(bounds_query_record, 1)),
    ROW(STREAM_NAME, handle_record, STRINGS),
    ROW(PROCESS, process_record, STRINGS),
    ROW(PROBLEM, text_record, STRINGS),
    ROW(BLIND_SPOT, text_record, STRINGS),
    ROW(NAME, text_record, STRINGS),
    ROW(KERNEL, kernel_record, ITEMS(kernel_record, parameter_item), STRINGS),
    ROW(VARIABLE, variable_record, STRINGS),
    ROW(CONTEXT, context_record, ),
    ROW(TENSOR_MAP, tensor_map_record, COUNTED(tensor_map_record, 1)),
    ROW(POINTERS, pointers_record, ITEMS(pointers_record, pointer_item)),
    ROW(GUARDING, text_record, ),
    ROW(TEST, test_record, STRINGS),
    ROW(REMARK, text_record, STRINGS),
    ROW(CONTEXT_END, handle_record, ),
    ROW(STREAM, handle_record, ),
    ROW(STREAM_END, handle_record, ),
    ROW(EVENT, handle_record, ),
    ROW(EVENT_END, handle_record, ),
    ROW(ALLOC, memory_record, ),
    ROW(FREE, memory_record, ),
    ROW(TEXTURE, texture_record, ),
    ROW(TEXTURE_END, handle_record, ),
    ROW(SHARING, sharing_record, ),
    ROW(LAUNCH, launch_record, COUNTED(launch_record, 1)),
    ROW(TRANSFER, transfer_record, ITEMS(transfer_record, operand_item)),
    ROW(EVENT_RECORD, pair_record, ),
    ROW(EVENT_WAIT, pair_record, ),
    ROW(HOST_FUNCTION, pair_record, ),
    ROW(VALUE_WAIT, value_record, ),
    ROW(VALUE_WRITE, value_record, ),
    ROW(FOREIGN_WAIT, handle_record, ),
    ROW(MARKER, handle_record, ),
    ROW(STREAM_ALLOC, memory_record, ),
    ROW(STREAM_FREE, memory_record, ),
    ROW(GRAPH_LAUNCH, pair_record, ),
    ROW(WAIT_BEGIN, wait_record, ),
    ROW(WAIT_END, wait_record, ),
    ROW(HOST_FUNCTION_START, handle_record, ),
    ROW(ACCESSES, accesses_record, ITEMS(accesses_record, operand_item)),
    ROW(HOST_ACCESS, host_access_record, ),
    ROW(HOST_ACCESS_END, handle_record, ),
    ROW(CODELET_ENTER, codelet_record, STRINGS),
    ROW(CODELET_LEAVE, codelet_record, STRINGS),
    ROW(CAPTURE_BEGIN, handle_record, ),
    ROW(CAPTURE_END, handle_record, ),
    ROW(NODE, node_record, COUNTED(node_record, 1)),
    ROW(NODE_COPIES, list_record, ITEMS(list_record, node_copy_item)),
    ROW(NODES_END, list_record, WORDS(list_record)),
    ROW(NODE_ENABLE, node_enable_record, ),
    ROW(EXEC, exec_record, ITEMS(exec_record, shape_item)),
    ROW(EXEC_END, handle_record, ),
};

const struct schema *schema_of(unsigned type) {
    return type < RECORD_TYPE_LIMIT && schemas[type].name ? &schemas[type] : NULL;
}

const struct field *schema_of_library_operand(void) {
    return library_operand_item_fields;
}

uint32_t record_item_count(const struct record *record) {
    const struct schema *schema = &schemas[record->type];
    return schema->item_size ? *(const uint32_t *)((const char *)record + schema->count_offset) : 0;
}

static uint64_t end_of_items(const struct record *record) {
    const struct schema *schema = &schemas[record->type];
    return schema->fixed_size + (uint64_t)record_item_count(record) * schema->item_size;
}

__attribute__((noinline)) static bool node_work_is_valid(const struct node_record *node) {
    const char *end = (const char *)RECORD_ITEMS(node) + node->count;
    NODE_WORK_EACH (work, node) {
        size_t left = (size_t)(end - (const char *)work);
        if (left < sizeof *work || work->size > left || !record_is_work(work) || !record_is_valid(work))
            return false;
    }
    return true;
}

__attribute__((noinline)) static bool library_call_is_valid(const struct record *record) {
    uint64_t operands = library_call_offset(record) + sizeof(struct library_call_item);
    return operands <= record->size &&
           record_library_call(record)->count <= (record->size - operands) / sizeof(struct library_operand_item);
}

bool record_is_valid(const struct record *record) {
    const struct schema *schema = schema_of(record->type);
    if (!schema || record->size % RECORD_ALIGNMENT || record->size < schema->fixed_size ||
        end_of_items(record) > record->size)
        return false;
    if (record_is_in_library_call(record))
        return library_call_is_valid(record);
    return record->type != RECORD_NODE || node_work_is_valid((const struct node_record *)record);
}

struct strings record_strings(const struct record *record) {
    return (struct strings){(const char *)record + end_of_items(record), (const char *)record + record->size};
}

const char *strings_next(struct strings *strings) {
    const char *string = strings->next, *end = memchr(string, '\0', (size_t)(strings->end - string));
    if (!end)
        return "";
    strings->next = end + 1;
    return string;
}

struct record *record_create(enum record_type type, const void *fixed, const void *tail, size_t tail_size) {
    size_t fixed_size = schemas[type].fixed_size, size = record_padded(fixed_size + tail_size);
    struct record *record = memcpy(alloc_zeroed(size), fixed, fixed_size);
    *record = (struct record){.size = (uint32_t)size, .type = type};
    if (tail_size)
        memcpy((char *)record + fixed_size, tail, tail_size);
    return record;
}
