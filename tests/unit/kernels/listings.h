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

// On 2 blocks of 32 threads, with two pointers and a number. Returns whether it cost nothing.
static inline bool emulate_again(struct sass_kernel *kernel, const uint64_t words[3],
                                 struct kernel_footprint *footprint) {
    static const struct sass_pointer pointers[] = {{0}, {8, .argument = 1}};
    struct sass_launch launch = {{{2, 1, 1}, {32, 1, 1}, (const unsigned char *)words, 3 * sizeof *words}, pointers, 2};
    int64_t budget = 1;
    sass_evaluate(kernel, &launch, &budget, footprint);
    return budget == 1;
}

// Each line gets its address, and the number is 40.
// Returns the kernel, to which the footprint's strings belong, or NULL.
static inline struct sass_kernel *emulate_lines(const char *lines, size_t size, struct kernel_footprint *footprint) {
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
    if (kernel)
        emulate_again(kernel, (const uint64_t[]){LISTED_POINTER(0), LISTED_POINTER(1), 40}, footprint);
    free(listing.chars);
    return kernel;
}
