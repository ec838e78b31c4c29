#include "kernel/ptx/directives.h"

void ptx_resolve_predefined(struct token name, struct ptx_operand *operand) {
    static const char *const SPECIALS[] = {"%tid.x",    "%tid.y",    "%tid.z",  "%ctaid.x", "%ctaid.y",
                                           "%ctaid.z",  "%ntid.x",   "%ntid.y", "%ntid.z",  "%nctaid.x",
                                           "%nctaid.y", "%nctaid.z", "%laneid"};
    static const struct {
        const char *name;
        uint32_t number;
    } NUMBERS[] = {{"WARP_SZ", 32}, {"%envreg1", GRID_WORKSPACE >> 32}, {"%envreg2", (uint32_t)GRID_WORKSPACE}};
    operand->is_sink = token_is(name, "_");
    for (uint32_t i = 0; i < COUNT_OF(SPECIALS); i++) {
        if (token_is(name, SPECIALS[i])) {
            operand->kind = OPERAND_SPECIAL;
            operand->index = i;
        }
    }
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        if (token_is(name, NUMBERS[i].name)) {
            operand->kind = OPERAND_NUMBER;
            operand->number = NUMBERS[i].number;
        }
    }
}

// A string token ends with its quote, which ends the number too.
uint32_t ptx_unused_bytes(struct token pragma) {
    static const char start[] = "\"used_bytes_mask ";
    bool is_mask = pragma.kind == TOKEN_STRING && pragma.length > sizeof start &&
                   memcmp(pragma.text, start, strlen(start)) == 0 && pragma.text[pragma.length - 1] == '"';
    return is_mask ? ~(uint32_t)strtoul(pragma.text + strlen(start), NULL, 0) : 0;
}

void ptx_read_shape(struct token directive, struct lexer *lexer, struct declared_shape *shape) {
    uint32_t *sizes = token_is(directive, ".reqntid")             ? shape->block
                      : token_is(directive, ".reqnctapercluster") ? shape->cluster
                                                                  : NULL;
    uint64_t size;
    shape->counts_clusters |= token_is(directive, ".blocksareclusters");
    for (int axis = 0; sizes && axis < 3 && token_number(lexer->token, &size); axis++) {
        sizes[axis] = (uint32_t)size;
        lexer_take(lexer);
        lexer_accept(lexer, ',');
    }
}
