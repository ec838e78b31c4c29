#include "kernel/ptx/lines.h"

#include "base/table.h"

enum { MOST_FILES = 1 << 14 };

struct place {
    uint32_t file, line, column;
};

// An inlined_at names only the next place out, so each place remembers what it last stood for.
struct inlined_place {
    struct place place;
    struct source_line reported;
    UT_hash_handle hh;
};

static bool is_toolkit_path(const char *path) {
    static const char *const FOLDERS[] = {
        "/usr/local/cuda", "/usr/include/",    "/bin/../",       "-linux/include/",        "/include/cccl/",
        "/include/cub/",   "/include/thrust/", "/include/cuda/", "/site-packages/nvidia/", "/include/crt/",
    };
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        if (strstr(path, FOLDERS[i]))
            return true;
    return false;
}

void source_files_read(source_files *files, const char *text, size_t size) {
    static const char DIRECTIVE[] = ".file";
    const char *end = text + size;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), DIRECTIVE, strlen(DIRECTIVE)));) {
        const char *newline = memchr(at, '\n', (size_t)(end - at)), *line_end = newline ? newline : end;
        struct lexer lexer = lexer_start(at, (size_t)(line_end - at));
        uint64_t number;
        at = line_end;
        if (!token_is(lexer_take(&lexer), DIRECTIVE) || !token_number(lexer_take(&lexer), &number) ||
            number >= MOST_FILES || lexer.token.kind != TOKEN_STRING || lexer.token.length < 2)
            continue;
        while (files->count <= number)
            ARRAY_PUSH(*files, (struct source_file_name){0});
        struct source_file_name *file = &files->items[number];
        free(file->path);
        file->path = alloc_format("%.*s", (int)(lexer.token.length - 2), lexer.token.text + 1);
        file->in_toolkit = is_toolkit_path(file->path);
    }
}

void source_files_free(source_files *files) {
    ARRAY_EACH (file, *files)
        free(file->path);
    ARRAY_FREE(*files);
}

const char *source_path(const source_files *files, struct source_line line) {
    return line.line && line.file < files->count ? files->items[line.file].path : NULL;
}

static bool is_users(const source_files *files, struct source_line line) {
    return source_path(files, line) && !files->items[line.file].in_toolkit;
}

struct source_line source_line_prefer(const source_files *files, struct source_line inner, struct source_line caller) {
    return !is_users(files, inner) && is_users(files, caller) ? caller : inner;
}

static struct place take_place(struct lexer *lexer) {
    uint64_t numbers[3] = {0};
    for (size_t i = 0; i < COUNT_OF(numbers) && token_number(lexer->token, &numbers[i]); i++)
        lexer_take(lexer);
    return (struct place){(uint32_t)numbers[0], (uint32_t)numbers[1], (uint32_t)numbers[2]};
}

void line_reader_take(struct line_reader *reader, struct lexer *lexer) {
    struct place place = take_place(lexer);
    struct source_line line = {place.file, place.line};
    bool has_attributes = lexer->token.kind == ',';
    while (has_attributes && !lexer->token.starts_line) {
        if (!token_is(lexer_take(lexer), "inlined_at"))
            continue;
        struct place outer = take_place(lexer);
        struct inlined_place *known = TABLE_FIND(reader->places, outer);
        line = source_line_prefer(reader->files, line,
                                  known ? known->reported : (struct source_line){outer.file, outer.line});
    }
    struct inlined_place *entry = TABLE_FIND(reader->places, place);
    if (!entry) {
        entry = NEW(struct inlined_place);
        entry->place = place;
        TABLE_ADD(reader->places, place, entry);
    }
    entry->reported = line;
    if (line.line) // line 0 means code that the compiler moved or merged
        reader->current = line;
}

void line_reader_free(struct line_reader *reader) {
    TABLE_FREE(reader->places, free);
}
