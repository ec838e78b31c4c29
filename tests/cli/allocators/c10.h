// PyTorch's report of a block, as C sees it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define REPORT_SYMBOL "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

enum { DEVICE_CPU, DEVICE_CUDA };
struct device {
    int8_t type, index;
};

typedef void report_function(void *address, int64_t size, size_t allocated, size_t reserved, struct device device);
report_function report_block __asm__(REPORT_SYMBOL);
