#include "support/captured_shim.h"

#include <execinfo.h>
#include <string.h>

#include "trace/schema.h"

struct captured captured;
static uint64_t changes;

void captured_clear(void) {
    ARRAY_EACH (record, captured.records)
        free(*record);
    captured.records.count = 0;
}

size_t captured_count(enum record_type type) {
    size_t count = 0;
    ARRAY_EACH (record, captured.records)
        count += (*record)->type == type;
    return count;
}

const void *captured_last(enum record_type type) {
    for (size_t i = captured.records.count; i-- > 0;)
        if (captured.records.items[i]->type == type)
            return captured.records.items[i];
    return NULL;
}

void streamsan_emit(struct record *fixed, size_t fixed_size, const void *tail, size_t tail_size) {
    fixed->size = (uint32_t)record_padded(fixed_size + tail_size);
    struct record *record = memcpy(alloc_zeroed(fixed->size), fixed, fixed_size);
    if (tail_size)
        memcpy((char *)record + fixed_size, tail, tail_size);
    if (!record_is_valid(record))
        abort();
    ARRAY_PUSH(captured.records, record);
    changes += record_is_change(record);
    void (*after_next)(void) = captured.after_next;
    captured.after_next = NULL;
    if (after_next)
        after_next();
}

void streamsan_emit_text(enum record_type type, uint32_t id, const char *text) {
    streamsan_emit(&(struct text_record){.head.type = type, .id = id}.head, sizeof(struct text_record), text,
                   strlen(text) + 1);
}

bool streamsan_active(void) {
    return true;
}

uint64_t streamsan_changes(void) {
    return changes;
}

uint64_t streamsan_now(void) {
    static uint64_t now;
    return ++now;
}

struct call streamsan_call(const char *name) {
    uint64_t now = streamsan_now();
    return (struct call){now, now, .thread = streamsan_thread(), .name = streamsan_name(name)};
}

uint32_t streamsan_thread(void) {
    return 1;
}

uint32_t streamsan_name(const char *name) {
    return (uint32_t)strlen(name);
}

struct library_call *streamsan_library_call(void) {
    return captured.library_call;
}

void shim_set_library_call(struct library_call *call) {
    captured.library_call = call;
}

uint32_t streamsan_operand_name(const struct call_operand *operand) {
    return streamsan_name(operand->name);
}

void shim_listen(struct shim_listener *listener) {
    captured.listener = listener;
}

uint32_t streamsan_stack(void) {
    return 1;
}

size_t streamsan_backtrace(void **addresses, size_t capacity) {
    return (size_t)backtrace(addresses, (int)capacity);
}

void streamsan_driver_entered(void) {}

void streamsan_driver_left(void) {}
void streamsan_host_function_returned(void) {}
