// Splits PTX into words, strings and punctuation. A word keeps its dots: `ld.global.f32` and `%tid.x` are one each.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Any other token is punctuation, and its kind is that character.
enum { TOKEN_END = 256, TOKEN_WORD, TOKEN_STRING };

struct token {
    int kind;
    const char *text; // a string's includes its quotes
    size_t length;
    bool starts_line, follows_space;
};

struct lexer {
    struct token token; // the current one
    const char *next, *end;
};

struct lexer lexer_start(const char *text, size_t size);
// Returns the current token and moves on.
struct token lexer_take(struct lexer *lexer);
bool lexer_accept(struct lexer *lexer, int kind);
void lexer_skip_line(struct lexer *lexer);
// From an opening brace to the token after its partner. Returns where the block ends, or NULL if it never does.
const char *lexer_skip_block(struct lexer *lexer);

static inline bool token_is(struct token token, const char *word) {
    return token.length == strlen(word) && memcmp(token.text, word, token.length) == 0;
}
static inline bool token_is_directive(struct token token) {
    return token.kind == TOKEN_WORD && token.text[0] == '.';
}
static inline bool token_is_name(struct token token) {
    return token.kind == TOKEN_WORD && token.text[0] != '.' && (token.text[0] < '0' || token.text[0] > '9');
}
// An integer, or the bits of a float written as 0f... or 0d...
bool token_number(struct token token, uint64_t *number);

// The compiler names the variables that hold string literals so.
#define PTX_STRING_LITERAL "$str"
