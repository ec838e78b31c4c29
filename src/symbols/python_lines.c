#include "symbols/python_lines.h"

#include "base/text.h"
#include "trace/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { STATEMENT_LINES_MAX = 24 };

// From lines[at] until its brackets close: in lower case, and without spaces, strings or comments.
static char *code_from(const struct source_line *lines, size_t count, size_t at) {
    struct text code = {0};
    int depth = 0;
    for (size_t line = at; line < count && line < at + STATEMENT_LINES_MAX && (line == at || depth > 0); line++) {
        char quote = 0;
        for (const char *next = lines[line].text; *next && (quote || *next != '#'); next++) {
            if (quote || *next == '"' || *next == '\'') {
                quote = (char)(!quote ? *next : quote == *next ? 0 : quote);
            } else if (!isspace((unsigned char)*next)) {
                depth += (strchr("([{", *next) != NULL) - (strchr(")]}", *next) != NULL);
                text_add(&code, "%c", tolower((unsigned char)*next));
            }
        }
    }
    return text_take(&code);
}

static bool code_has(const struct source_line *lines, size_t count, size_t at, const char *part) {
    char *code = code_from(lines, count, at);
    bool has = strstr(code, part);
    free(code);
    return has;
}

// A line that only closes brackets ends a header, and stands where the header's first line does.
static bool is_in_stream_block(const struct source_line *lines, size_t count, size_t start, size_t at) {
    for (uint32_t indent = lines[at].indent; at-- > start;) {
        const char *text = lines[at].text;
        if (lines[at].indent >= indent || !*text || strchr("#)]", *text))
            continue;
        indent = lines[at].indent;
        if (starts_with(text, "with ") && code_has(lines, count, at, "stream"))
            return true;
    }
    return false;
}

uint32_t python_line_flags(const struct source_line *lines, size_t count, size_t start, size_t at) {
    bool does_not_wait = code_has(lines, count, at, "non_blocking=true") || code_has(lines, count, at, "async_op=true");
    return (is_in_stream_block(lines, count, start, at) ? LINE_IN_STREAM_BLOCK : 0) |
           (does_not_wait ? LINE_DOES_NOT_WAIT : 0);
}
