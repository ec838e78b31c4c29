#include "trace/file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "trace/splitter.h"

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

void trace_write_header(FILE *file) {
    fwrite(&current, sizeof current, 1, file);
}

void trace_write(FILE *file, const struct record *record) {
    struct record head = {record->size, record->type, checksum(record)};
    fwrite_unlocked(&head, sizeof head, 1, file);
    fwrite_unlocked(record + 1, 1, record->size - sizeof head, file);
}

static char *header_problem(FILE *file) {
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
    return NULL;
}

static char *read_records(FILE *file, record_taker *take, void *self) {
    struct splitter splitter = {0};
    uint64_t offset = sizeof current;
    bool ended = false;
    for (size_t size = 1; size && !splitter.damaged;) {
        size = fread(splitter_room(&splitter, READ_SIZE), 1, READ_SIZE, file);
        splitter_filled(&splitter, size);
        for (const struct record *record; (record = splitter_next(&splitter));) {
            splitter.damaged = ended || record->check != checksum(record);
            if (splitter.damaged)
                break;
            take(self, record);
            offset += record->size;
            ended = record->type == RECORD_RUN_END;
        }
    }
    char *problem = NULL;
    if (ferror(file))
        problem = alloc_format("the trace is incomplete: %s", strerror(errno));
    else if (splitter.damaged || (ended && !splitter_is_empty(&splitter)))
        problem = alloc_format("the trace is incomplete: it is damaged at byte %" PRIu64, offset);
    else if (!ended)
        problem = alloc_format("the trace is incomplete: it is cut short after byte %" PRIu64, offset);
    splitter_free(&splitter);
    return problem;
}

char *trace_read(const char *path, record_taker *take, void *self) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return alloc_string(strerror(errno));
    char *problem = header_problem(file);
    if (!problem)
        problem = read_records(file, take, self);
    fclose(file);
    return problem;
}
