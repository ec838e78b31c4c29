#include "kernel/ptx/lexer.h"

static bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
           c == '%' || c == '$';
}

// Returns `at` if no comment starts there.
static const char *after_comment(const char *at, const char *end) {
    if (end - at < 2 || at[0] != '/' || (at[1] != '/' && at[1] != '*'))
        return at;
    if (at[1] == '/') {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        return newline ? newline : end;
    }
    for (at += 2; end - at >= 2; at++)
        if (at[0] == '*' && at[1] == '/')
            return at + 2;
    return end;
}

static const char *after_string(const char *at, const char *end) {
    for (at++; at < end && *at != '\n'; at++)
        if (*at == '"')
            return at + 1;
    return at;
}

static const char *after_word(const char *at, const char *end) {
    for (;;) {
        while (at < end && is_word_character(*at))
            at++;
        if (end - at < 2 || at[0] != ':' || at[1] != ':')
            return at;
        at += 2;
    }
}

static void advance(struct lexer *lexer) {
    const char *at = lexer->next, *end = lexer->end;
    bool starts_line = false;
    while (at < end) {
        const char *after = (unsigned char)*at <= ' ' ? at + 1 : after_comment(at, end);
        if (after == at)
            break;
        starts_line |= *at == '\n';
        at = after;
    }
    struct token token = {.text = at, .starts_line = starts_line || at == end, .follows_space = at != lexer->next};
    if (at == end) {
        token.kind = TOKEN_END;
    } else if (is_word_character(*at)) {
        token.kind = TOKEN_WORD;
        at = after_word(at, end);
    } else if (*at == '"') {
        token.kind = TOKEN_STRING;
        at = after_string(at, end);
    } else {
        token.kind = (unsigned char)*at++;
    }
    token.length = (size_t)(at - token.text);
    lexer->token = token;
    lexer->next = at;
}

struct lexer lexer_start(const char *text, size_t size) {
    struct lexer lexer = {.next = text, .end = text + size};
    advance(&lexer);
    return lexer;
}

struct token lexer_take(struct lexer *lexer) {
    struct token token = lexer->token;
    advance(lexer);
    return token;
}

bool lexer_accept(struct lexer *lexer, int kind) {
    if (lexer->token.kind != kind)
        return false;
    advance(lexer);
    return true;
}

void lexer_skip_line(struct lexer *lexer) {
    while (!lexer->token.starts_line)
        advance(lexer);
}

// Most of a large module is skipped this way, so it looks at characters and makes no tokens.
const char *lexer_skip_block(struct lexer *lexer) {
    const char *at = lexer->next, *end = lexer->end;
    size_t depth = 1;
    while (at < end && depth) {
        const char *after = *at == '"' ? after_string(at, end) : *at == '/' ? after_comment(at, end) : at;
        depth += *at == '{';
        depth -= *at == '}';
        at = after == at ? at + 1 : after;
    }
    lexer->next = at;
    advance(lexer);
    return depth ? NULL : at;
}

bool token_number(struct token token, uint64_t *number) {
    if (token.kind != TOKEN_WORD || token.text[0] < '0' || token.text[0] > '9')
        return false;
    const char *at = token.text, *end = at + token.length - (token.text[token.length - 1] == 'U');
    unsigned base = 10;
    if (end - at > 1 && at[0] == '0') {
        base = strchr("xXfFdD", at[1]) ? 16 : strchr("bB", at[1]) ? 2 : 8;
        at += base == 8 ? 1 : 2;
    }
    uint64_t value = 0;
    for (; at < end; at++) {
        unsigned digit = *at <= '9' ? (unsigned)(*at - '0') : (unsigned)((*at | 0x20) - 'a' + 10);
        if (digit >= base)
            return false;
        value = value * base + digit;
    }
    *number = value;
    return true;
}
