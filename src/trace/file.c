#include "trace/file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "trace/unpacker.h"

enum { READ_SIZE = 1 << 16 };

// The line ends in the magic show up a transfer in text mode.
static const struct header {
    char magic[12];
    uint32_t version;
} current = {{'s', 't', 'r', 'e', 'a', 'm', 's', 'a', 'n', '\r', '\n', '\0'}, TRACE_VERSION};

static uint16_t checksum(const struct record *record) {
    uint64_t seed = hash_word(record->size, record->type);
    return (uint16_t)(hash_bytes(seed, record + 1, record->size - sizeof *record) >> 32);
}

void trace_write_header(FILE *file, uint32_t version) {
    struct header header = current;
    header.version = version;
    fwrite(&header, sizeof header, 1, file);
}

void trace_write(FILE *file, const struct record *record) {
    struct record head = {record->size, record->type, checksum(record)};
    fwrite_unlocked(&head, sizeof head, 1, file);
    fwrite_unlocked(record + 1, 1, record->size - sizeof head, file);
}

static char *header_problem(FILE *file, uint32_t *version) {
    struct header header;
    size_t size = fread(&header, 1, sizeof header, file);
    if (ferror(file))
        return alloc_string(strerror(errno));
    if (size == 0)
        return alloc_string("the file is empty, so the trace is incomplete");
    if (memcmp(header.magic, current.magic, size < sizeof header.magic ? size : sizeof header.magic) != 0)
        return alloc_string("not a streamsan trace");
    if (size < sizeof header)
        return alloc_string("the trace is incomplete: it ends inside its header");
    if (header.version == 0 || header.version > TRACE_VERSION)
        return alloc_format("the trace has format version %" PRIu32 ", and this streamsan reads up to %d: "
                            "use a newer streamsan",
                            header.version, TRACE_VERSION);
    *version = header.version;
    return NULL;
}

struct trace_reader {
    FILE *file;
    char *problem; // that kept it from being read at all
    struct splitter splitter;
    struct unpacker *unpacker; // NULL for a plain version
    uint64_t offset;
    bool ended, is_cut;
};

struct trace_reader *trace_open(const char *path) {
    struct trace_reader *reader = NEW(struct trace_reader);
    reader->file = fopen(path, "rbe");
    uint32_t version = 0;
    reader->problem = reader->file ? header_problem(reader->file, &version) : alloc_string(strerror(errno));
    reader->unpacker = version > PLAIN_TRACE_VERSION ? unpacker_create(reader->file) : NULL;
    reader->offset = sizeof current;
    return reader;
}

static bool read_plain(struct trace_reader *reader) {
    size_t size = fread(splitter_room(&reader->splitter, READ_SIZE), 1, READ_SIZE, reader->file);
    splitter_filled(&reader->splitter, size);
    return size;
}

static bool read_chunk(struct trace_reader *reader) {
    enum unpacking result = unpacker_next(reader->unpacker, &reader->splitter);
    reader->splitter.damaged = result == UNPACKING_DAMAGED;
    reader->is_cut = result == UNPACKING_CUT_SHORT;
    reader->offset = sizeof current + unpacker_offset(reader->unpacker);
    return result == UNPACKED_CHUNK;
}

__attribute__((noinline)) static bool refill(struct trace_reader *reader) {
    if (reader->problem || reader->splitter.damaged || reader->is_cut)
        return false;
    bool has_more = reader->unpacker ? read_chunk(reader) : read_plain(reader);
    if (!has_more && ferror(reader->file))
        reader->problem = alloc_format("the trace is incomplete: %s", strerror(errno));
    return has_more;
}

const struct record *trace_next(struct trace_reader *reader) {
    const struct record *record;
    while (!(record = splitter_next(&reader->splitter)))
        if (!refill(reader))
            return NULL;
    reader->splitter.damaged = reader->ended || record->check != (reader->unpacker ? 0 : checksum(record));
    if (reader->splitter.damaged)
        return NULL;
    reader->offset += reader->unpacker ? 0 : record->size;
    reader->ended = record->type == RECORD_RUN_END;
    return record;
}

uint64_t trace_offset(const struct trace_reader *reader) {
    return reader->offset;
}

char *trace_close(struct trace_reader *reader) {
    char *problem = reader->problem;
    if (!problem && (reader->splitter.damaged || (reader->ended && !splitter_is_empty(&reader->splitter))))
        problem = alloc_format("the trace is incomplete: it is damaged at byte %" PRIu64, reader->offset);
    else if (!problem && (!reader->ended || reader->is_cut))
        problem = alloc_format("the trace is incomplete: it is cut short after byte %" PRIu64, reader->offset);
    if (reader->file)
        fclose(reader->file);
    if (reader->unpacker)
        unpacker_free(reader->unpacker);
    splitter_free(&reader->splitter);
    free(reader);
    return problem;
}

char *trace_read(const char *path, record_taker *take, void *self) {
    struct trace_reader *reader = trace_open(path);
    for (const struct record *record; (record = trace_next(reader));)
        take(self, record);
    return trace_close(reader);
}
