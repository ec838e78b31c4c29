// Stands in for libc10, and prints what reaches it.
#include "c10.h"

#include <stdio.h>

void report_block(void *address, int64_t size, size_t allocated, size_t reserved, struct device device) {
    printf("c10 %p %lld %zu %zu %d:%d\n", address, (long long)size, allocated, reserved, device.type, device.index);
    fflush(stdout);
}
