// What the programs that `follow` runs have in common.
#pragma once

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#include "runtime/shim.h"
#ifdef __cplusplus
}
#endif

#define NOT_INLINED __attribute__((noinline))
#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

// Stands where a CUDA call would.
static inline void mark(const char *text) {
    streamsan_emit_text(RECORD_NAME, 0, text);
}

// Marks the program's exported functions on the stack that a CUDA call would get.
static inline void mark_stack(void) {
    void *addresses[64];
    size_t count = streamsan_backtrace(addresses, 64), length = 0;
    char text[1024] = "";
    for (size_t i = 0; i < count; i++) {
        Dl_info info;
        if (dladdr((char *)addresses[i] - 1, &info) && info.dli_sname && !strstr(info.dli_fname, ".so") &&
            info.dli_sname[0] != '_')
            length += snprintf(text + length, sizeof text - length, "%s%s", length ? " < " : "", info.dli_sname);
    }
    mark(text);
}
