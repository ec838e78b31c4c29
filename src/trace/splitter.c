#include "trace/splitter.h"

#include <string.h>

#include "trace/schema.h"

void *splitter_room(struct splitter *splitter, size_t size) {
    if (splitter->taken) {
        splitter->bytes.count -= splitter->taken;
        memmove(splitter->bytes.items, splitter->bytes.items + splitter->taken, splitter->bytes.count);
        splitter->taken = 0;
    }
    ARRAY_RESERVE(splitter->bytes, splitter->bytes.count + size);
    return splitter->bytes.items + splitter->bytes.count;
}

void splitter_filled(struct splitter *splitter, size_t size) {
    splitter->bytes.count += size;
}

const struct record *splitter_next(struct splitter *splitter) {
    size_t left = splitter->bytes.count - splitter->taken;
    if (splitter->damaged || left < sizeof(struct record))
        return NULL;
    const struct record *record = (const struct record *)(splitter->bytes.items + splitter->taken);
    bool whole = record->size <= left;
    splitter->damaged = record->size > RECORD_MAX_SIZE || (whole ? !record_is_valid(record) : !schema_of(record->type));
    if (splitter->damaged || !whole)
        return NULL;
    splitter->taken += record->size;
    return record;
}
