#include "trace/writer.h"

#include <zstd.h>

#include "trace/chunk.h"
#include "trace/file.h"

// A cut costs the chunk that it falls in, so they start small. The window holds a training step's records.
enum { FIRST_CHUNK_BYTES = 1 << 10, CHUNK_BYTES = 1 << 18, WINDOW_BITS = 23, LEVEL = 3, OUTPUT_BYTES = 1 << 14 };
enum { WAITING_MAX = 16 };

// The compressor takes megabytes, and a suite has many short processes open at once. So their chunks wait for it.
struct trace_writer {
    FILE *file;
    ZSTD_CCtx *compressor; // NULL until it is needed
    struct chunk chunk;
    ARRAY(struct chunk) waiting;
    size_t chunk_bytes;
};

struct trace_writer *trace_writer_start(FILE *file) {
    struct trace_writer *writer = NEW(struct trace_writer);
    *writer = (struct trace_writer){file, .chunk_bytes = FIRST_CHUNK_BYTES};
    trace_write_header(file, TRACE_VERSION);
    return writer;
}

static void compress(struct trace_writer *writer, const void *bytes, size_t size, ZSTD_EndDirective directive) {
    char room[OUTPUT_BYTES];
    ZSTD_inBuffer in = {bytes, size, 0};
    size_t left;
    do {
        ZSTD_outBuffer out = {room, sizeof room, 0};
        left = ZSTD_compressStream2(writer->compressor, &out, &in, directive);
        alloc_check(ZSTD_isError(left) ? NULL : room); // nothing else can fail
        fwrite(room, 1, out.pos, writer->file);
    } while (directive == ZSTD_e_continue ? in.pos < size : left);
}

// The times get a block of their own, and so their own code tables.
static void write_chunk(struct trace_writer *writer, struct chunk *chunk) {
    if (!chunk->records.count)
        return;
    struct chunk_head head = chunk_head_of(chunk);
    compress(writer, &head, sizeof head, ZSTD_e_continue);
    compress(writer, chunk->records.items, head.records_size, ZSTD_e_flush);
    compress(writer, chunk->times.items, head.times_size, ZSTD_e_flush);
    chunk_clear(chunk);
}

static void write_all(struct trace_writer *writer) {
    if (!writer->compressor) {
        writer->compressor = alloc_check(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, LEVEL);
        ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_windowLog, WINDOW_BITS);
    }
    ARRAY_EACH (chunk, writer->waiting) {
        write_chunk(writer, chunk);
        chunk_free(chunk);
    }
    ARRAY_FREE(writer->waiting);
    write_chunk(writer, &writer->chunk);
}

void trace_writer_add(struct trace_writer *writer, const struct record *record) {
    chunk_add(&writer->chunk, record);
    if (writer->chunk.records.count < writer->chunk_bytes)
        return;
    writer->chunk_bytes += writer->chunk_bytes < CHUNK_BYTES ? writer->chunk_bytes / 4 : 0;
    if (writer->compressor || writer->waiting.count == WAITING_MAX) {
        write_all(writer);
    } else {
        ARRAY_PUSH(writer->waiting, writer->chunk);
        writer->chunk = (struct chunk){0};
    }
}

void trace_writer_flush(struct trace_writer *writer) {
    write_all(writer);
    fflush(writer->file);
}

void trace_writer_finish(struct trace_writer *writer) {
    write_all(writer);
    compress(writer, NULL, 0, ZSTD_e_end);
    ZSTD_freeCCtx(writer->compressor);
    chunk_free(&writer->chunk);
    free(writer);
}
