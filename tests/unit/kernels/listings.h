// Emulates a listing that is given as text, with made-up surroundings.
#pragma once

#include "base/text.h"
#include "kernel/sass/sass.h"

#define LISTED_POINTER(n) (0x7f0000000000ULL + ((uint64_t)(n) << 36))

static inline void add_listed_symbol(struct machine_code *code, struct code_symbol symbol, const char *name) {
    symbol.name = (uint32_t)code->names.count;
    ARRAY_PUSH(code->symbols, symbol);
    do
        ARRAY_PUSH(code->names, *name);
    while (*name++);
}

// Each line gets its address. The arguments are two pointers and the number 40; there are 2 blocks of 32 threads.
// Returns the kernel, to which the footprint's strings belong, or NULL.
static inline struct sass_kernel *emulate_lines(const char *lines, size_t size, struct kernel_footprint *footprint) {
    static const uint64_t arguments[] = {LISTED_POINTER(0), LISTED_POINTER(1), 40};
    static const struct sass_pointer pointers[] = {{0, 0}, {8, 1}};
    struct machine_code code = {{90, 1}, .arguments_at = 0x210};
    struct text listing = {0};
    for (size_t at = 0, length; at < size; at += length + 1) {
        const char *end = memchr(lines + at, '\n', size - at);
        length = end ? (size_t)(end - lines) - at : size - at;
        text_add(&listing, "/*%04zx*/ %.*s\n", code.text.count, (int)length, lines + at);
        for (int i = 0; i < INSTRUCTION_SIZE; i++)
            ARRAY_PUSH(code.text, 0);
    }
    add_listed_symbol(&code, (struct code_symbol){SYMBOL_VARIABLE, .place = 0}, "variable");
    add_listed_symbol(&code, (struct code_symbol){SYMBOL_FUNCTION, .place = 8}, "__assertfail");
    add_listed_symbol(&code, (struct code_symbol){SYMBOL_CONSTANT, .amount = 64}, "constant");
    add_listed_symbol(&code, (struct code_symbol){SYMBOL_JUMP_TARGET, 0x40, .amount = 0x60}, "");
    const char *why_not;
    struct sass_kernel *kernel = sass_kernel_create(&code, listing.chars ? listing.chars : "", &why_not);
    struct sass_launch launch = {
        {{2, 1, 1}, {32, 1, 1}, (const unsigned char *)arguments, sizeof arguments}, pointers, 2};
    if (kernel)
        sass_evaluate(kernel, &launch, &(int64_t){1}, footprint);
    free(listing.chars);
    return kernel;
}
