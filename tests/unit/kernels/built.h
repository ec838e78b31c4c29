// The kernels that nvcc built for the tests. A failure here fails the test.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/image.h"
#include "kernel/kernel.h"

struct built {
    char *bytes;
    size_t size;
    struct code_image *image;
};

struct built built_open(const char *name);
void built_close(struct built *built);
struct kernel_summary *built_analyse(const struct built *built, const char *kernel);

// Such as "write p0+0:64 4*256; read? gain+0:4": mode, ? if bounded or ~ if open, start:width, then count*stride.
// An address is given as pN+offset, from the pointer FAKE_POINTER(N). The caller frees it.
char *footprint_text(const struct kernel_footprint *footprint);
#define FAKE_POINTER(n) (0x7f0000000000ULL + ((uint64_t)(n) << 36))
