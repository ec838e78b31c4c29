#include "model/process.h"
#include "trace/schema.h"

enum { STREAM_NAMES_MAX = 1 << 16 };

// Most stacks are never looked at, so they are read on first use.
struct definition {
    uint32_t id;
    struct record *record;
    struct stack *stack;
    UT_hash_handle hh;
};

static struct definition *define(struct definition **table, uint32_t id, const struct record *record) {
    struct definition *definition = TABLE_FIND(*table, id);
    if (!definition) {
        definition = NEW(struct definition);
        definition->id = id;
        definition->record = record ? alloc_copy(record, record->size) : NULL;
        TABLE_ADD(*table, id, definition);
    }
    return definition;
}

static void definition_free(struct definition *definition) {
    stack_release(definition->stack);
    free(definition->record);
    free(definition);
}

static void name_stream(struct names *names, uint32_t number, const struct record *record) {
    struct definition *replaced = TABLE_FIND(names->streams, number);
    if (!replaced && HASH_COUNT(names->streams) == STREAM_NAMES_MAX)
        replaced = names->streams;
    if (replaced) {
        HASH_DEL(names->streams, replaced);
        definition_free(replaced);
    }
    define(&names->streams, number, record);
}

void names_take(struct names *names, const struct record *record, const struct order_step *step) {
    if (record->type == RECORD_NAME)
        define(&names->calls, ((const struct text_record *)record)->id, record);
    else if (record->type == RECORD_FRAMES)
        define(&names->stacks, ((const struct frames_record *)record)->stack, record);
    else
        name_stream(names, step->stream->number, record);
}

const char *process_name(const struct process *process, uint32_t name) {
    uint32_t id = own_id(name);
    const struct definition *definition = TABLE_FIND(members_names_of(process, name)->calls, id);
    return definition ? record_string(definition->record) : NULL;
}

const char *process_stream_name(const struct process *process, uint32_t number) {
    const struct definition *name = TABLE_FIND(process->names->streams, number);
    return name && *record_string(name->record) ? record_string(name->record) : NULL;
}

struct stack *process_stack(struct process *process, uint32_t stack, const struct kernel *kernel) {
    struct names *names = members_names_of(process, stack);
    stack = own_id(stack);
    struct definition **recent = &names->recent_stacks[stack % RECENT_STACKS];
    if (*recent && (*recent)->id == stack)
        return (*recent)->stack;
    struct definition *definition = *recent = define(&names->stacks, stack, NULL);
    if (!definition->stack) {
        if (!definition->record && names->frames.resolve)
            definition->record = names->frames.resolve(names->frames.self, names->process, stack);
        definition->stack = stack_create(definition->record, kernel ? kernel->name : NULL);
        free(definition->record);
        definition->record = NULL;
    }
    return definition->stack;
}

void names_free(struct names *names) {
    TABLE_FREE(names->calls, definition_free);
    TABLE_FREE(names->stacks, definition_free);
    TABLE_FREE(names->streams, definition_free);
    free(names);
}
