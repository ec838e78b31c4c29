// Takes any bytes through both readers and a launch. The mutation test and the fuzzer share it.
#pragma once

#include <string.h>

#include "kernel/image.h"
#include "kernel/kernel.h"

// Aborts if a result breaks the interface's promises. Returns whether the kernel was analysed.
static inline bool exercise_ptx(const char *ptx, size_t size, const char *kernel) {
    static const uint64_t ARGUMENTS[] = {0x7f1000000000, 0x7f2000000000, 1000 | 37ULL << 32, 5 | 64ULL << 32,
                                         UINT64_MAX};
    const char *why_not = NULL;
    struct kernel_summary *summary = kernel_analyse(ptx, size, kernel, &why_not);
    if (!summary == !why_not)
        abort();
    if (!summary)
        return false;
    const struct kernel_launch launches[] = {
        {{7, 3, 1}, {32, 4, 1}, (const unsigned char *)ARGUMENTS, sizeof ARGUMENTS},
        {{UINT32_MAX, UINT32_MAX, 2}, {UINT32_MAX, 1, UINT32_MAX}, (const unsigned char *)ARGUMENTS, 20},
    };
    struct kernel_footprint footprint = {0};
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        kernel_evaluate(summary, &launches[i], &footprint);
        ARRAY_EACH (access, footprint.accesses) {
            struct region normal = access->region;
            if (!region_normalise(&normal) || !normal.width || memcmp(&normal, &access->region, sizeof normal) != 0)
                abort();
        }
    }
    kernel_footprint_free(&footprint);
    kernel_summary_free(summary);
    return true;
}

// What is found must come back whole from a trace.
static inline void exercise_machine_code(struct code_image *image, const char *kernel) {
    struct machine_code code = {0}, again;
    size_t size;
    if (!code_image_find_machine_code(image, kernel, 90, &code))
        return;
    void *packed = machine_code_pack(&code, &size);
    if (!machine_code_unpack(packed, size, &again) || again.symbols.count != code.symbols.count ||
        memcmp(again.text.items, code.text.items, code.text.count) != 0)
        abort();
    free(packed);
    machine_code_free(&code);
    machine_code_free(&again);
}

static inline bool exercise_image(const void *bytes, size_t size, const char *kernel) {
    struct code_image *image = code_image_open(bytes, size);
    struct kernel_source source = code_image_find_kernel(image, kernel, 90, "/");
    if (!source.ptx == !source.why_not)
        abort();
    bool analysed = source.ptx && exercise_ptx(source.ptx, strlen(source.ptx), kernel);
    free(source.ptx);
    exercise_machine_code(image, kernel);
    code_image_close(image);
    return analysed;
}
