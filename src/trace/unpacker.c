#include "trace/unpacker.h"

#include <zstd.h>

#include "trace/chunk.h"

enum { INPUT_BYTES = 1 << 14, GROWTH_BYTES = 1 << 20 };

struct unpacker {
    FILE *file;
    ZSTD_DCtx *decompressor;
    ZSTD_inBuffer in;
    uint64_t bytes_read, offset;
    bool frame_ended, failed;
    char input[INPUT_BYTES];
};

struct unpacker *unpacker_create(FILE *file) {
    struct unpacker *unpacker = NEW(struct unpacker);
    unpacker->file = file;
    unpacker->decompressor = alloc_check(ZSTD_createDCtx());
    unpacker->in.src = unpacker->input;
    return unpacker;
}

static bool has_input(struct unpacker *unpacker) {
    if (unpacker->in.pos == unpacker->in.size) {
        unpacker->in = (ZSTD_inBuffer){unpacker->input, fread(unpacker->input, 1, INPUT_BYTES, unpacker->file), 0};
        unpacker->bytes_read += unpacker->in.size;
    }
    return unpacker->in.size;
}

// Returns how many it got. The library may have some in hand when the input has run out.
static size_t decompress(struct unpacker *unpacker, void *bytes, size_t size) {
    ZSTD_outBuffer out = {bytes, size, 0};
    for (bool moves = true; moves && out.pos < size && !unpacker->frame_ended && !unpacker->failed;) {
        size_t before = out.pos;
        moves = has_input(unpacker);
        size_t result = ZSTD_decompressStream(unpacker->decompressor, &out, &unpacker->in);
        unpacker->failed = ZSTD_isError(result);
        unpacker->frame_ended = result == 0;
        moves |= out.pos > before;
    }
    return out.pos;
}

static enum unpacking shortfall_of(const struct unpacker *unpacker) {
    return unpacker->failed || unpacker->frame_ended ? UNPACKING_DAMAGED : UNPACKING_CUT_SHORT;
}

// A damaged head may claim any size, so room is made only as the bytes come.
enum unpacking unpacker_next(struct unpacker *unpacker, struct splitter *splitter) {
    struct chunk_head head;
    size_t got = decompress(unpacker, &head, sizeof head);
    if (!got && unpacker->frame_ended && !has_input(unpacker))
        return UNPACKED_ALL;
    if (got < sizeof head)
        return shortfall_of(unpacker);
    size_t size = (size_t)head.records_size + head.times_size;
    unsigned char *body = splitter_room(splitter, 1);
    for (got = 0; got < size;) {
        size_t wanted = size - got < GROWTH_BYTES ? size - got : GROWTH_BYTES;
        body = splitter_room(splitter, got + wanted);
        if (decompress(unpacker, body + got, wanted) < wanted)
            return shortfall_of(unpacker);
        got += wanted;
    }
    if (!splitter_is_empty(splitter) || !chunk_restore(head, body))
        return UNPACKING_DAMAGED;
    splitter_filled(splitter, head.records_size);
    unpacker->offset = unpacker->bytes_read - (unpacker->in.size - unpacker->in.pos);
    return UNPACKED_CHUNK;
}

uint64_t unpacker_offset(const struct unpacker *unpacker) {
    return unpacker->offset;
}

void unpacker_free(struct unpacker *unpacker) {
    ZSTD_freeDCtx(unpacker->decompressor);
    free(unpacker);
}
