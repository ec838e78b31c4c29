// NVIDIA does not document this format. The layout is that of nvcc's output and of the toolkit's libraries.
#include "kernel/image/fatbin.h"

#include <limits.h>
#include <lz4.h>
#include <stdint.h>
#include <string.h>
#include <zstd.h>

static const uint32_t MAGIC = 0xBA55ED50;

enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_EXACT = 0x100000, FLAG_FAMILY = 0x200000 };

struct file_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t entries_size;
};

struct entry_header {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t packed_size, options_offset;
    uint32_t code_version, architecture;
    uint32_t name_offset, name_size;
    uint64_t flags, reserved, unpacked_size;
};

bool fatbin_recognise(const void *bytes, size_t size) {
    return size >= sizeof MAGIC && memcmp(bytes, &MAGIC, sizeof MAGIC) == 0;
}

static struct fatbin_entry describe(const struct entry_header *header, const char *payload) {
    uint64_t flags = header->flags;
    bool packed = flags & (FLAG_LZ4 | FLAG_ZSTD);
    return (struct fatbin_entry){
        .kind = header->kind,
        .packing = !packed ? PACKING_NONE : (flags & FLAG_ZSTD ? PACKING_ZSTD : PACKING_LZ4),
        .reach = flags & FLAG_EXACT ? REACH_EXACT : (flags & FLAG_FAMILY ? REACH_FAMILY : REACH_LATER),
        .architecture = header->architecture,
        .payload = payload,
        .size = packed ? header->packed_size : header->padded_size,
        .unpacked_size = packed ? header->unpacked_size : header->padded_size,
    };
}

bool fatbin_list(const void *bytes, size_t size, fatbin_entries *entries) {
    struct file_header file;
    if (size < sizeof file)
        return false;
    memcpy(&file, bytes, sizeof file);
    if (file.header_size < sizeof file || file.header_size > size || file.entries_size > size - file.header_size)
        return false;
    const char *at = (const char *)bytes + file.header_size;
    for (size_t left = file.entries_size; left;) {
        struct entry_header header;
        if (left < sizeof header)
            return false;
        memcpy(&header, at, sizeof header);
        if (header.header_size < sizeof header || header.header_size > left ||
            header.padded_size > left - header.header_size)
            return false;
        struct fatbin_entry entry = describe(&header, at + header.header_size);
        if (entry.size > header.padded_size)
            return false;
        if (entry.kind == FATBIN_PTX || entry.kind == FATBIN_CUBIN)
            ARRAY_PUSH(*entries, entry);
        at += header.header_size + header.padded_size;
        left -= header.header_size + header.padded_size;
    }
    return true;
}

bool fatbin_entry_suits(const struct fatbin_entry *entry, unsigned architecture) {
    if (entry->reach == REACH_EXACT)
        return entry->architecture == architecture;
    bool needs_same_major = entry->kind == FATBIN_CUBIN || entry->reach == REACH_FAMILY;
    return entry->architecture <= architecture && (!needs_same_major || entry->architecture / 10 == architecture / 10);
}

char *fatbin_unpack(const struct fatbin_entry *entry) {
    size_t size = entry->unpacked_size;
    if (!size || size > INT_MAX || entry->size > INT_MAX)
        return NULL;
    char *bytes = alloc_resize(NULL, size);
    bool whole = entry->packing == PACKING_ZSTD
                     ? ZSTD_decompress(bytes, size, entry->payload, entry->size) == size
                     : LZ4_decompress_safe(entry->payload, bytes, (int)entry->size, (int)size) == (int)size;
    if (whole)
        return bytes;
    free(bytes);
    return NULL;
}
