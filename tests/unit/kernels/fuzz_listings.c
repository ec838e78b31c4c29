// A libFuzzer target. Seed it with nvdisasm's lines, without their addresses.
#include "unit/kernels/listings.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct kernel_footprint footprint = {0};
    sass_kernel_free(emulate_lines((const char *)bytes, size, &footprint));
    kernel_footprint_free(&footprint);
    return 0;
}
