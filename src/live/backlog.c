#include "live/backlog.h"

#include <utlist.h>

#include "base/clock.h"

enum { CHUNK_BYTES = 1 << 20, RECORDS_PER_LOOK_AT_CLOCK = 32 };

// Records never move, so the one that is being fed stays valid while more arrive.
struct backlog_chunk {
    struct backlog_chunk *prev, *next;
    size_t fed, filled, capacity;
    _Alignas(RECORD_ALIGNMENT) unsigned char bytes[];
};

static struct backlog_chunk *chunk_with_room(struct backlog *backlog, size_t size) {
    struct backlog_chunk *chunk = backlog->chunks ? backlog->chunks->prev : NULL;
    if (chunk && chunk->capacity - chunk->filled >= size)
        return chunk;
    size_t capacity = size > CHUNK_BYTES ? size : CHUNK_BYTES;
    chunk = alloc_resize(NULL, sizeof *chunk + capacity);
    *chunk = (struct backlog_chunk){.capacity = capacity};
    DL_APPEND(backlog->chunks, chunk);
    return chunk;
}

bool backlog_keep(struct backlog *backlog, const struct record *record) {
    if (record->type == RECORD_MACHINE_CODE) {
        if (!backlog->disassembler || !disassembler_is_present(backlog->disassembler))
            return false;
        const struct machine_code_record *code = (const struct machine_code_record *)record;
        disassembler_expect(backlog->disassembler, RECORD_ITEMS(code), code->count);
        enricher_keep_ended(backlog->enricher, true);
        backlog->is_open = true;
    }
    struct backlog_chunk *chunk = chunk_with_room(backlog, record->size);
    memcpy(chunk->bytes + chunk->filled, record, record->size);
    chunk->filled += record->size;
    backlog->bytes += record->size;
    return true;
}

static void drop_oldest_chunk(struct backlog *backlog) {
    struct backlog_chunk *chunk = backlog->chunks;
    DL_DELETE(backlog->chunks, chunk);
    free(chunk);
}

static size_t feed_one(struct backlog *backlog) {
    if (backlog->chunks->fed == backlog->chunks->filled)
        drop_oldest_chunk(backlog);
    struct backlog_chunk *chunk = backlog->chunks;
    const struct record *record = (const struct record *)(chunk->bytes + chunk->fed);
    backlog->take(backlog->self, record);
    if (record->type == RECORD_PROCESS_END)
        enricher_forget_first_ended(backlog->enricher);
    chunk->fed += record->size;
    backlog->bytes -= record->size;
    return record->size;
}

size_t backlog_feed(struct backlog *backlog, double seconds) {
    if (!backlog->bytes)
        return 0;
    double deadline = seconds_now() + seconds;
    size_t size = 0;
    backlog->is_feeding = true;
    do {
        for (int i = 0; i < RECORDS_PER_LOOK_AT_CLOCK && backlog->bytes; i++)
            size += feed_one(backlog);
    } while (backlog->bytes && seconds_now() < deadline);
    backlog->is_feeding = false;
    return size;
}

void backlog_close(struct backlog *backlog) {
    if (!backlog->is_open)
        return;
    drop_oldest_chunk(backlog);
    enricher_keep_ended(backlog->enricher, false);
    backlog->is_open = false;
}
