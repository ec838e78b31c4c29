// What the text of a Python file shows about who made a call asynchronous. It only steers the wording of a report.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct source_line {
    char *text; // without the space around it
    uint32_t indent;
    uint64_t hash;
};

// The LINE_ flags of lines[at], in a function that starts at lines[start].
uint32_t python_line_flags(const struct source_line *lines, size_t count, size_t start, size_t at);
