#include "symbols/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/table.h"
#include "base/text.h"
#include "symbols/python_lines.h"

enum { SOURCE_SIZE_MAX = 16 << 20, QUOTE_MAX = 400 };

struct source {
    char *path;
    ARRAY(struct source_line) lines;
    UT_hash_handle hh;
};

static char *trimmed_copy(const char *line) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (starts_with(line, byte_order_mark))
        line += strlen(byte_order_mark);
    while (isspace((unsigned char)*line))
        line++;
    size_t length = strnlen(line, QUOTE_MAX);
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    return alloc_format("%.*s", (int)length, line);
}

static void read_lines(struct source *source) {
    struct stat status;
    bool readable = stat(source->path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= SOURCE_SIZE_MAX;
    FILE *file = readable ? fopen(source->path, "re") : NULL;
    if (!file)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) >= 0;) {
        char *text = trimmed_copy(line);
        ARRAY_PUSH(source->lines,
                   (struct source_line){text, (uint32_t)strspn(line, " \t"), source_code_hash(text, source->path)});
    }
    free(line);
    fclose(file);
}

uint64_t source_code_hash(const char *line, const char *path) {
    const char *comment = ends_with(path, ".py") ? "#" : "//";
    uint64_t hash = 0;
    for (; *line && !starts_with(line, comment); line++)
        if (!isspace((unsigned char)*line))
            hash = hash_word(hash, (unsigned char)*line);
    return hash;
}

const char *source_line(struct source **all, const char *path, struct frame_item *place) {
    struct source *source;
    HASH_FIND_STR(*all, path, source);
    if (!source) {
        source = NEW(struct source);
        source->path = alloc_string(path);
        read_lines(source);
        HASH_ADD_STR(*all, path, source);
    }
    if (place->line == 0 || place->line > source->lines.count)
        return "";
    const struct source_line *lines = source->lines.items;
    size_t at = place->line - 1, start = place->function_line ? place->function_line - 1 : 0;
    for (size_t earlier = start; earlier < at; earlier++)
        place->twins += lines[earlier].hash == lines[at].hash;
    if (ends_with(path, ".py"))
        place->flags = python_line_flags(lines, source->lines.count, start, at);
    return lines[at].text;
}

static void source_free(struct source *source) {
    ARRAY_EACH (line, source->lines)
        free(line->text);
    ARRAY_FREE(source->lines);
    free(source->path);
    free(source);
}

void sources_free(struct source **all) {
    TABLE_FREE(*all, source_free);
}
