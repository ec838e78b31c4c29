// A library with a cubin in its file. It is built under an open name and under a closed one.
#include "library.h"

#include <stdlib.h>
#include <string.h>

__asm__(".section .rodata\n.balign 16\ncubin: .incbin \"fill.cubin\"\ncubin_end:\n.previous");
extern const char cubin[] __attribute__((visibility("hidden"))), cubin_end[] __attribute__((visibility("hidden")));

static const void *copy(void) {
    size_t size = (size_t)((uintptr_t)cubin_end - (uintptr_t)cubin);
    return memcpy(malloc(size), cubin, size);
}

static CUmodule load(const void *image) {
    CUmodule module;
    cuModuleLoadData(&module, image);
    return module;
}

static CUmodule call_back(loader *callback, const void *image) {
    return callback(image);
}

const struct library library = {cubin, copy, load, call_back};
