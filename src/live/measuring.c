#include "live/measuring.h"

#include "base/alloc.h"

char *measuring_prepare(const char *pattern, const char *const *kernels, size_t count) {
    (void)pattern, (void)kernels, (void)count;
    return alloc_string("measuring is not implemented");
}
