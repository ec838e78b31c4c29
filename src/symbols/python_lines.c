#include "symbols/python_lines.h"

#include "base/text.h"
#include "trace/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { STATEMENT_LINES_MAX = 24 };

// From lines[at] until its brackets close: in lower case, without strings or comments, and with a space only
// before a word.
static char *code_from(const struct source_line *lines, size_t count, size_t at) {
    struct text code = {0};
    int depth = 0;
    for (size_t line = at; line < count && line < at + STATEMENT_LINES_MAX && (line == at || depth > 0); line++) {
        char quote = 0;
        for (const char *next = lines[line].text; *next && (quote || *next != '#'); next++) {
            if (quote || *next == '"' || *next == '\'') {
                quote = (char)(!quote ? *next : quote == *next ? 0 : quote);
            } else if (!isspace((unsigned char)*next) ||
                       (isalpha((unsigned char)next[1]) && !(code.length && code.chars[code.length - 1] == '='))) {
                depth += (strchr("([{", *next) != NULL) - (strchr(")]}", *next) != NULL);
                text_add(&code, "%c", tolower((unsigned char)*next));
            }
        }
    }
    return text_take(&code);
}

// Such as torch.cuda.stream(s), self.copy_stream or streams[0]; but not a streamer, or what `as` names.
static bool enters_stream(const struct source_line *lines, size_t count, size_t at) {
    static const char word[] = "stream";
    char *code = starts_with(lines[at].text, "with ") ? code_from(lines, count, at) : NULL;
    bool enters = false;
    for (const char *found = code; found && !enters && (found = strstr(found, word)); found++) {
        const char *start = found, *after = found + strlen(word);
        while (start > code && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
            start--;
        after += *after == 's' ? 1 : starts_with(after, "context") ? strlen("context") : 0;
        enters =
            !isalpha((unsigned char)*after) && *after != '=' && !(start - code >= 4 && starts_with(start - 4, " as "));
    }
    free(code);
    return enters;
}

// A line that only closes brackets ends a header, and stands where the header's first line does.
static bool is_in_stream_block(const struct source_line *lines, size_t count, size_t start, size_t at) {
    if (enters_stream(lines, count, at))
        return true;
    for (uint32_t indent = lines[at].indent; at-- > start;) {
        const char *text = lines[at].text;
        if (lines[at].indent >= indent || !*text || strchr("#)]", *text))
            continue;
        indent = lines[at].indent;
        if (enters_stream(lines, count, at))
            return true;
    }
    return false;
}

uint32_t python_line_flags(const struct source_line *lines, size_t count, size_t start, size_t at) {
    char *code = code_from(lines, count, at);
    bool does_not_wait = strstr(code, "non_blocking=true") || strstr(code, "async_op=true");
    free(code);
    return (is_in_stream_block(lines, count, start, at) ? LINE_IN_STREAM_BLOCK : 0) |
           (does_not_wait ? LINE_DOES_NOT_WAIT : 0);
}
