// All of a kernel that its listing depends on, in one block, so that it can be hashed and compared whole.
#pragma once

#include "kernel/sass/code.h"

struct kernel_text {
    struct code_target target;
    uint64_t instructions;
    unsigned char bytes[];
};

static inline size_t kernel_text_size(const struct kernel_text *text) {
    return sizeof *text + text->instructions * INSTRUCTION_SIZE;
}

static inline bool code_targets_equal(struct code_target a, struct code_target b) {
    return a.architecture == b.architecture && a.specific == b.specific;
}

// The caller frees it.
static inline struct kernel_text *kernel_text_of(const struct machine_code *code) {
    struct kernel_text *text = alloc_resize(NULL, sizeof *text + code->text.count);
    text->target = code->target;
    text->instructions = code->text.count / INSTRUCTION_SIZE;
    memcpy(text->bytes, code->text.items, code->text.count);
    return text;
}
