#include "kernel/ptx/opcode.h"

#include "base/array.h"

struct ptx_type ptx_type_named(struct token word) {
    static const struct {
        const char *name;
        struct ptx_type type;
    } TYPES[] = {
        {".b32", {32, true, false}},    {".b64", {64, true, false}},     {".u32", {32, true, false}},
        {".u64", {64, true, false}},    {".s32", {32, true, true}},      {".s64", {64, true, true}},
        {".b16", {16, true, false}},    {".u16", {16, true, false}},     {".s16", {16, true, true}},
        {".b8", {8, true, false}},      {".u8", {8, true, false}},       {".s8", {8, true, true}},
        {".pred", {1, true, false}},    {".f32", {32, false, false}},    {".f64", {64, false, false}},
        {".f16", {16, false, false}},   {".bf16", {16, false, false}},   {".tf32", {32, false, false}},
        {".f16x2", {32, false, false}}, {".bf16x2", {32, false, false}}, {".f32x2", {64, false, false}},
        {".u16x2", {32, false, false}}, {".s16x2", {32, false, false}},  {".b128", {128, false, false}},
    };
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (token_is(word, TYPES[i].name))
            return TYPES[i].type;
    return (struct ptx_type){0};
}

enum ptx_space ptx_space_named(struct token word) {
    static const char *const NAMES[] = {
        [SPACE_GLOBAL] = ".global", [SPACE_CONSTANT] = ".const",  [SPACE_SHARED] = ".shared",
        [SPACE_LOCAL] = ".local",   [SPACE_PARAMETER] = ".param",
    };
    const char *qualifier = memchr(word.text, ':', word.length);
    if (qualifier)
        word.length = (size_t)(qualifier - word.text);
    for (size_t space = SPACE_GLOBAL; space < COUNT_OF(NAMES); space++)
        if (token_is(word, NAMES[space]))
            return (enum ptx_space)space;
    return SPACE_GENERIC;
}

unsigned ptx_vector_length(struct token word) {
    return token_is(word, ".v2") ? 2 : token_is(word, ".v4") ? 4 : token_is(word, ".v8") ? 8 : 0;
}

static enum ptx_control control_of(const struct ptx_opcode *opcode) {
    if (ptx_opcode_is(opcode, "bra"))
        return CONTROL_BRANCH;
    if (ptx_opcode_is(opcode, "brx"))
        return CONTROL_INDEXED_BRANCH;
    if (ptx_opcode_is(opcode, "ret"))
        return CONTROL_RETURN;
    return ptx_opcode_is(opcode, "exit") || ptx_opcode_is(opcode, "trap") ? CONTROL_EXIT : CONTROL_NONE;
}

struct ptx_opcode ptx_opcode_parse(struct token word) {
    const char *dot = memchr(word.text, '.', word.length);
    size_t name_length = dot ? (size_t)(dot - word.text) : word.length, types = 0, spaces = 0;
    struct ptx_opcode opcode = {
        .name = alloc_format("%.*s", (int)name_length, word.text),
        .modifiers = alloc_format("%.*s", (int)(word.length - name_length), word.text + name_length),
        .vector_length = 1,
    };
    for (const char *at = opcode.modifiers; *at;) {
        struct token modifier = {.text = at, .length = 1 + strcspn(at + 1, ".")};
        at += modifier.length;
        if (types < 2 && (opcode.types[types] = ptx_type_named(modifier)).bits)
            types++;
        else if (spaces < 2 && (opcode.spaces[spaces] = ptx_space_named(modifier)))
            spaces++;
        else if (ptx_vector_length(modifier))
            opcode.vector_length = ptx_vector_length(modifier);
    }
    opcode.control = control_of(&opcode);
    bool is_barrier = ptx_opcode_is(&opcode, "bar") || ptx_opcode_is(&opcode, "barrier");
    opcode.writes_first_operand =
        is_barrier ? ptx_opcode_has(&opcode, "red") : !opcode.control && !ptx_opcode_is(&opcode, "nanosleep");
    return opcode;
}

void ptx_opcode_free(struct ptx_opcode *opcode) {
    free(opcode->name);
    free(opcode->modifiers);
}

bool ptx_opcode_has(const struct ptx_opcode *opcode, const char *modifier) {
    size_t length = strlen(modifier);
    for (const char *at = opcode->modifiers; (at = strchr(at, '.'));)
        if (strncmp(++at, modifier, length) == 0 && (!at[length] || at[length] == '.' || at[length] == ':'))
            return true;
    return false;
}
