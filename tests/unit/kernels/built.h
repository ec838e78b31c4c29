// The kernels that nvcc built for the tests. A failure here fails the test.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/image.h"
#include "kernel/sass/sass.h"

struct built {
    char *bytes;
    size_t size;
    struct code_image *image;
};

struct built built_open(const char *name);
void built_close(struct built *built);
struct kernel_summary *built_analyse(const struct built *built, const char *kernel);

bool built_has_code(const struct built *built, const char *kernel, unsigned architecture);
bool built_has_nvdisasm(void);
// These two need nvdisasm. The first says which kernels the second may be asked for, so that one run lists them all.
void built_expect(const struct built *built, const char *kernel, unsigned architecture);
struct sass_kernel *built_emulated(const struct built *built, const char *kernel, unsigned architecture);
// Each word of the arguments that lies in `memory` is taken for a pointer. Returns whether it cost nothing.
bool built_emulate(struct sass_kernel *kernel, const struct kernel_launch *shape, struct region memory,
                   struct kernel_footprint *footprint);

struct stated {
    const char *kernel; // for a mangled name, a part of it
    uint32_t blocks, threads;
    uint64_t words[16]; // the arguments
    const char *footprint;
};

const struct kernel_access *access_through(const struct kernel_footprint *footprint, int argument);
bool is_opaque(const struct kernel_footprint *footprint, uint32_t offset);

// Such as "write p0+0:64 4*256; read? gain+0:4": mode, ? if bounded or ~ if open, start:width, then count*stride.
// An address is given as pN+offset, from the pointer FAKE_POINTER(N). The caller frees it.
char *footprint_text(const struct kernel_footprint *footprint);
#define FAKE_POINTER(n) (0x7f0000000000ULL + ((uint64_t)(n) << 36))
