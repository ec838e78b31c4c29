#include "kernel/sass/code.h"

#include <zstd.h>

#include "base/text.h"

enum { QUICK_PACKING = 1 };

struct packed_header {
    struct code_target target;
    uint32_t arguments_at;
    uint32_t text_count, literal_count, symbol_count, name_count;
};

bool code_target_is_known(struct code_target target) {
    unsigned generation = target.architecture / 10;
    return generation == 8 || generation == 9 || generation == 10 || generation == 12;
}

#define ADD_ITEMS(whole, array) \
    text_add_bytes(whole, (const char *)(array).items, (array).count * sizeof *(array).items)

void *machine_code_pack(const struct machine_code *code, size_t *size) {
    struct packed_header header = {code->target,
                                   code->arguments_at,
                                   (uint32_t)code->text.count,
                                   (uint32_t)code->literals.count,
                                   (uint32_t)code->symbols.count,
                                   (uint32_t)code->names.count};
    struct text whole = {0};
    text_add_bytes(&whole, (const char *)&header, sizeof header);
    ADD_ITEMS(&whole, code->text);
    ADD_ITEMS(&whole, code->literals);
    ADD_ITEMS(&whole, code->symbols);
    ADD_ITEMS(&whole, code->names);
    size_t room = ZSTD_compressBound(whole.length);
    void *packed = alloc_resize(NULL, room);
    *size = ZSTD_compress(packed, room, whole.chars, whole.length, QUICK_PACKING);
    if (ZSTD_isError(*size))
        *size = 0;
    free(whole.chars);
    return packed;
}

static void *take_items(const char **next, size_t size) {
    *next += size;
    return size ? alloc_copy(*next - size, size) : NULL;
}

#define TAKE_ITEMS(array, next, number) \
    ((array).items = take_items(next, ((array).count = (array).capacity = (number)) * sizeof *(array).items))

static bool split(const char *whole, size_t size, struct machine_code *code) {
    struct packed_header header;
    memcpy(&header, whole, sizeof header);
    uint64_t expected = sizeof header + (uint64_t)header.text_count + header.literal_count +
                        (uint64_t)header.symbol_count * sizeof(struct code_symbol) + header.name_count;
    if (expected != size || !header.text_count || header.text_count % INSTRUCTION_SIZE ||
        (header.name_count && whole[size - 1]) || !code_target_is_known(header.target))
        return false;
    const char *next = whole + sizeof header;
    code->target = header.target;
    code->arguments_at = header.arguments_at;
    TAKE_ITEMS(code->text, &next, header.text_count);
    TAKE_ITEMS(code->literals, &next, header.literal_count);
    TAKE_ITEMS(code->symbols, &next, header.symbol_count);
    TAKE_ITEMS(code->names, &next, header.name_count);
    return true;
}

bool machine_code_unpack(const void *packed, size_t size, struct machine_code *code) {
    *code = (struct machine_code){0};
    unsigned long long whole_size = ZSTD_getFrameContentSize(packed, size);
    if (whole_size < sizeof(struct packed_header) || whole_size > 2ULL * MACHINE_CODE_SIZE_MAX)
        return false;
    char *whole = alloc_resize(NULL, whole_size);
    bool good = ZSTD_decompress(whole, whole_size, packed, size) == whole_size && split(whole, whole_size, code);
    free(whole);
    return good;
}

void machine_code_free(struct machine_code *code) {
    ARRAY_FREE(code->text);
    ARRAY_FREE(code->literals);
    ARRAY_FREE(code->symbols);
    ARRAY_FREE(code->names);
}

struct declared_shape machine_code_shape(const struct machine_code *code) {
    struct declared_shape shape = {0};
    ARRAY_EACH (symbol, code->symbols) {
        if ((symbol->kind != SYMBOL_BLOCK_SIZE && symbol->kind != SYMBOL_CLUSTER_SIZE) || symbol->place >= 3)
            continue;
        shape.counts_clusters = true;
        (symbol->kind == SYMBOL_BLOCK_SIZE ? shape.block : shape.cluster)[symbol->place] = symbol->amount;
    }
    return shape;
}
