// The names that a program gave its streams through NVTX.
#include "checks/checks.h"
#include "trace/schema.h"

enum { NAMES_MAX = 1 << 16 };

struct stream_name {
    uint32_t number;
    char *name;
    UT_hash_handle hh;
};

static void name_free(struct stream_name *name) {
    free(name->name);
    free(name);
}

static void forget(struct checks *checks, struct stream_name *name) {
    HASH_DEL(checks->stream_names, name);
    name_free(name);
}

void stream_names_take(struct checks *checks, const struct handle_record *record) {
    struct order *order = &checks->process.order;
    struct call call = record->call;
    // NVTX gives no context, so a default stream is taken for the first one's.
    if (!call.context && order->contexts)
        call.context = order->contexts->handle;
    uint32_t number = order_stream(order, &call, record->handle)->label.number;
    struct stream_name *name = TABLE_FIND(checks->stream_names, number);
    if (name || HASH_COUNT(checks->stream_names) == NAMES_MAX)
        forget(checks, name ? name : checks->stream_names);
    name = NEW(struct stream_name);
    name->number = number;
    name->name = alloc_string(record_string(&record->head));
    TABLE_ADD(checks->stream_names, number, name);
}

const char *stream_names_find(const struct checks *checks, uint32_t number) {
    const struct stream_name *name = TABLE_FIND(checks->stream_names, number);
    return name && *name->name ? name->name : NULL;
}

void stream_names_discard(struct checks *checks) {
    TABLE_FREE(checks->stream_names, name_free);
}
