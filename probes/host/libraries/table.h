// The table of library functions: a part for each library, and in it a row for each function and its typed variants.
// A row lists the function's parameters in the library's vocabulary, so that one describer serves all that share words.
// The libraries' own headers need not be at hand: constants are repeated here, and a test holds both against them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PARAMETERS_MAX = 32, VOCABULARY_MAX = 72, QUERIES_MAX = 16, FUNCTION_NAME_MAX = 64 };

enum parameter_kind {
    PARAMETER_WORD, // a pointer, or 64 bits
    PARAMETER_INT,
    PARAMETER_SIZE, // an int, or 64 bits in the wide forms
    PARAMETER_TYPE, // a cudaDataType. It is kept as its size in bits: 0 if it is not given, and -1 if it is unknown
};

struct parameter {
    const char *name;
    enum parameter_kind kind;
};

// A vocabulary is a list of X(name, KIND). Its struct holds one call's arguments, and zeros for the other words.
#define AS_MEMBER(name, kind) int64_t name;
#define AS_PARAMETER(name, kind) {#name, PARAMETER_##kind},

struct invocation;
typedef void row_step(struct invocation *invocation);

enum { ROW_WIDE = 1 << 15 }; // its sizes have 64 bits

struct row {
    const char *name;       // with alternatives in braces, the first of which may name a variant
    const char *parameters; // but for floating-point ones; `_` is one that is not needed
    row_step *describe;     // before the call: adds its operands. May be NULL
    uint32_t detail;        // ROW_WIDE, and the describer's own flags below it
    row_step *note;         // after it has succeeded. May be NULL
};

#define ROW(...) \
    { .name = __VA_ARGS__ }

// The sizes, in bits, that a letter in a function's name stands for.
struct variant {
    const char *letters;
    unsigned element, scalar, output, real;
};

struct library {
    const char *file;                   // a glob
    const struct parameter *vocabulary; // these three end with a zeroed item
    const struct row *rows;
    const char *const *queries; // the functions that describers ask
    bool has_64_forms;          // a function may have a wide twin, whose name ends in _64
};

extern const struct library *const libraries[]; // ends with NULL

// One function that a row stands for.
struct function {
    const struct library *library;
    const struct row *row;
    const struct variant *variant; // zeroed if its name has none
    bool wide;
    char symbol[FUNCTION_NAME_MAX];
    char name[FUNCTION_NAME_MAX]; // as the user writes it: cublasSaxpy, whose symbol is cublasSaxpy_v2
    uint8_t parameter_count;
    uint8_t words[PARAMETERS_MAX]; // each parameter's place in the vocabulary, or VOCABULARY_MAX for `_`
};

// Includes those that no release of the library has, such as the wide twins of some.
void table_each_function(const struct library *library, void (*visit)(void *self, const struct function *function),
                         void *self);
// Of a cudaDataType, or -1.
int data_type_bits(int64_t type);
