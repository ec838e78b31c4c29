#include "symbols/sources.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/table.h"
#include "base/text.h"

enum { SOURCE_SIZE_MAX = 16 << 20, QUOTE_MAX = 400 };

struct source {
    char *path;
    ARRAY(char *) lines;
    ARRAY(uint64_t) hashes;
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
    for (size_t capacity = 0; getline(&line, &capacity, file) >= 0;)
        ARRAY_PUSH(source->lines, trimmed_copy(line));
    ARRAY_EACH (text, source->lines)
        ARRAY_PUSH(source->hashes, source_code_hash(*text, source->path));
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

const char *source_line(struct source **all, const char *path, uint32_t line, uint32_t function_line, uint32_t *twins) {
    struct source *source;
    HASH_FIND_STR(*all, path, source);
    if (!source) {
        source = NEW(struct source);
        source->path = alloc_string(path);
        read_lines(source);
        HASH_ADD_STR(*all, path, source);
    }
    *twins = 0;
    if (line == 0 || line > source->lines.count)
        return "";
    const char *text = source->lines.items[line - 1];
    for (uint32_t earlier = function_line ? function_line : 1; earlier < line; earlier++)
        *twins += source->hashes.items[earlier - 1] == source->hashes.items[line - 1];
    return text;
}

static void source_free(struct source *source) {
    ARRAY_EACH (line, source->lines)
        free(*line);
    ARRAY_FREE(source->lines);
    ARRAY_FREE(source->hashes);
    free(source->path);
    free(source);
}

void sources_free(struct source **all) {
    TABLE_FREE(*all, source_free);
}
