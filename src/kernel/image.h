// Finds a kernel's PTX or machine code in what a program handed to the driver: a fat binary, a cubin or PTX text.
// All images share one cache of unpacked modules, so only one thread may use them at a time.
#pragma once

#include "kernel/sass/code.h"

struct code_image;

struct kernel_source {
    char *ptx;           // the kernel with all it refers to, as a small module; the caller frees it; NULL if none
    const char *why_not; // a static phrase when ptx is NULL, such as "no PTX in its binary"
    bool other_target;   // the device runs machine code that was built from other PTX, so __CUDA_ARCH__ may differ
};

// Borrows `bytes`, which may be damaged and may run on past the image's end. Reads nothing yet.
struct code_image *code_image_open(const void *bytes, size_t size);
void code_image_close(struct code_image *image);

// `architecture` is the device's, such as 90. Source paths below `directory` (may be NULL) become relative.
struct kernel_source code_image_find_kernel(struct code_image *image, const char *name, unsigned architecture,
                                            const char *directory);
// Fills in `code`, which is zeroed, with what the device runs. Returns false if that is not in the image.
bool code_image_find_machine_code(struct code_image *image, const char *name, unsigned architecture,
                                  struct machine_code *code);
