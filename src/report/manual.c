// Those sections keep to plain text, .PP, .EX and font escapes.
#include "report/manual.h"

#include "base/files.h"
#include "base/text.h"

EMBED_TEXT(hazards_page, "man/streamsan-hazards.7");

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static void add_unescaped(struct text *text, const char *line) {
    for (; *line && *line != '\n'; line++) {
        if (*line == '\\' && *++line == 'f')
            line++;
        else
            text_add_bytes(text, line, 1);
    }
}

// The line after the kind's heading.
static const char *start_of(enum finding_kind kind) {
    char *heading = alloc_format("\n.SS %s\n", finding_kind_names[kind]);
    const char *found = strstr(hazards_page, heading);
    found = found ? found + strlen(heading) : "";
    free(heading);
    return found;
}

char *manual_summary(enum finding_kind kind) {
    struct text text = {0};
    add_unescaped(&text, start_of(kind));
    return text_take(&text);
}

char *manual_section(enum finding_kind kind) {
    struct text text = {0};
    bool example = false;
    for (const char *line = start_of(kind); *line && !starts_with(line, ".S"); line = next_line(line)) {
        if (starts_with(line, ".PP")) {
            text_add(&text, "\n");
        } else if (*line == '.') {
            example = starts_with(line, ".EX");
        } else {
            text_add(&text, "%s", example ? "    " : "");
            add_unescaped(&text, line);
            text_add(&text, "\n");
        }
    }
    return text_take(&text);
}
