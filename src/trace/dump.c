#include "trace/dump.h"

#include <inttypes.h>

#include "base/table.h"
#include "base/text.h"
#include "trace/library_call.h"
#include "trace/schema.h"

struct dump_name {
    uint64_t key; // process and id
    UT_hash_handle hh;
    char text[];
};

static uint64_t name_key(const struct dump *dump, uint32_t id) {
    return (uint64_t)dump->process << 32 | id;
}

static void remember_name(struct dump *dump, const struct text_record *record) {
    const char *text = record_string(&record->head);
    struct dump_name *name = alloc_zeroed(sizeof *name + strlen(text) + 1);
    name->key = name_key(dump, record->id);
    memcpy(name->text, text, strlen(text) + 1);
    TABLE_ADD(dump->names, key, name);
}

// Zero fields are left out.
static void add_fields(struct text *line, const struct field *fields, const char *base) {
    for (const struct field *field = fields; field && field->name; field++) {
        uint64_t value = 0;
        memcpy(&value, base + field->offset, field->size);
        if (value && field->hexadecimal)
            text_add(line, " %s=%#" PRIx64, field->name, value);
        else if (value)
            text_add(line, " %s=%" PRId64, field->name, field->size == 4 ? (int32_t)value : (int64_t)value);
    }
}

static void add_name(struct dump *dump, struct text *line, uint32_t id) {
    uint64_t key = name_key(dump, id);
    const struct dump_name *name = TABLE_FIND(dump->names, key);
    text_add_printable(line, name ? name->text : "-");
}

static void add_library_call(struct dump *dump, struct text *line, const struct library_call_item *call) {
    text_add(line, "\n    in ");
    add_name(dump, line, call->name);
    text_add(line, " serial=%" PRIu32 " flags=%#" PRIx32, call->serial, call->flags);
    LIBRARY_OPERAND_EACH (operand, call) {
        text_add(line, "\n    ");
        add_name(dump, line, operand->name);
        text_add(line, ":");
        add_fields(line, schema_of_library_operand(), (const char *)operand);
    }
}

static void add_call(struct dump *dump, struct text *line, const struct call *call) {
    dump->first_time = dump->first_time ? dump->first_time : call->began;
    text_add(line, " ");
    add_name(dump, line, call->name);
    text_add(line, " at=%.6f thread=%" PRIu32 " stack=%" PRIu32,
             (double)(int64_t)(call->began - dump->first_time) / 1e9, call->thread, call->stack);
    if (call->context)
        text_add(line, " context=%#" PRIx64, call->context);
    if (call->flags)
        text_add(line, " flags=%#" PRIx32, call->flags);
}

static void add_string(struct text *line, const char *string) {
    text_add(line, " \"");
    text_add_printable(line, string);
    text_add(line, "\"");
}

// Empty strings at the end cannot be told from padding.
static void add_strings(struct text *line, struct strings strings) {
    const char *last = strings.end;
    while (last > strings.next && !last[-1])
        last--;
    while (strings.next < last && last < strings.end)
        add_string(line, strings_next(&strings));
}

static void add_record(struct dump *dump, struct text *line, const struct record *record) {
    const struct schema *schema = schema_of(record->type);
    const char *items = (const char *)record + schema->fixed_size;
    struct strings strings = record_strings(record);
    uint32_t count = record_item_count(record);
    text_add(line, "%s", schema->name);
    if (record_has_call(record))
        add_call(dump, line, record_call(record));
    add_fields(line, schema->fields, (const char *)record);
    if (schema->has_strings && record->type != RECORD_FRAMES)
        add_strings(line, strings);
    for (uint32_t i = 0; schema->item_fields && i < count; i++) {
        text_add(line, "\n   ");
        add_fields(line, schema->item_fields, items + (size_t)i * schema->item_size);
        for (int part = 0; record->type == RECORD_FRAMES && part < FRAME_STRINGS; part++)
            add_string(line, strings_next(&strings));
    }
    for (uint32_t i = 0; record->type == RECORD_LAUNCH && i < count; i += sizeof(uint64_t))
        text_add(line, "%s%" PRIx64, i ? "," : " arguments=", *(const uint64_t *)(items + i));
    if (record_is_in_library_call(record))
        add_library_call(dump, line, record_library_call(record));
    if (record->type == RECORD_NODE) {
        NODE_WORK_EACH (work, (const struct node_record *)record) {
            text_add(line, "\n  ");
            add_record(dump, line, work);
        }
    }
}

void dump_record(void *self, const struct record *record) {
    struct dump *dump = self;
    struct text line = {0};
    if (record->type == RECORD_SWITCH)
        dump->process = ((const struct text_record *)record)->id;
    else if (record->type == RECORD_NAME)
        remember_name(dump, (const struct text_record *)record);
    add_record(dump, &line, record);
    fprintf(dump->out, "%s\n", line.chars);
    free(line.chars);
}

void dump_free(struct dump *dump) {
    TABLE_FREE(dump->names, free);
}
