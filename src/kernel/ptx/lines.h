// Line information: .file and .loc. Code inlined from the toolkit's headers is given the line that called it.
#pragma once

#include "base/array.h"
#include "kernel/ptx/lexer.h"

struct source_line {
    uint32_t file, line; // 0 if not known
};

struct source_file_name {
    char *path; // NULL for an unused number
    bool in_toolkit;
};

typedef ARRAY(struct source_file_name) source_files; // by number

struct line_reader {
    const source_files *files;
    struct inlined_place *places;
    struct source_line current;
};

// The .file directives may come last, so they are read ahead of the rest.
void source_files_read(source_files *files, const char *text, size_t size);
void source_files_free(source_files *files);
const char *source_path(const source_files *files, struct source_line line);
// `inner`, unless only `caller` is the user's own.
struct source_line source_line_prefer(const source_files *files, struct source_line inner, struct source_line caller);

// Reads what follows a .loc, and updates `current`.
void line_reader_take(struct line_reader *reader, struct lexer *lexer);
void line_reader_free(struct line_reader *reader);
