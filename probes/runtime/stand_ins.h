// Stands in for functions that a library exports.
//
// The shim exports none of their names: a program that lacks a library must not find it through us, and a preload
// would miss those that ask the library's own handle, as JAX does. Instead the library's symbols are pointed at our
// entries, and so is what has been bound to them already. All this is for a load watcher to call.
#pragma once

#include <stdint.h>

#include "runtime/linkage.h"

enum { RAW_WORDS_MAX = 32 };

struct raw_arguments {
    double reals[4];
    uint64_t words[RAW_WORDS_MAX]; // the upper half of an int's is arbitrary
};

struct stand_in {
    uint64_t (*run)(const void *self, const struct raw_arguments *arguments);
    void *self; // from the heap. It is freed if the library is loaded again
    size_t word_count;
};

// The library's symbols must be writable. Does nothing once the entries have run out.
void stand_in_for(const struct dl_phdr_info *library, ElfW(Sym) * symbol, struct stand_in stand_in);
bool stand_in_exists(const struct dl_phdr_info *library, const char *name);
// Passes the imports that are bound already to the stand-ins made since the last call.
void stand_ins_take_imports(void);
