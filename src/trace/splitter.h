// Cuts a stream of bytes into whole, valid records. A zeroed splitter is empty.
#pragma once

#include "base/array.h"
#include "trace/records.h"

struct splitter {
    ARRAY(unsigned char) bytes;
    size_t taken;
    bool damaged; // nothing more will come out
};

// Room for `size` more bytes; say with splitter_filled how many went in. Earlier records become invalid.
void *splitter_room(struct splitter *splitter, size_t size);
void splitter_filled(struct splitter *splitter, size_t size);
// NULL when more bytes are needed, or the stream is damaged.
const struct record *splitter_next(struct splitter *splitter);

static inline bool splitter_is_empty(const struct splitter *splitter) {
    return splitter->taken == splitter->bytes.count;
}

static inline void splitter_free(struct splitter *splitter) {
    ARRAY_FREE(splitter->bytes);
}
