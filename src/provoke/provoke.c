#include "provoke/provoke.h"

#include "base/alloc.h"

char *provoke_prepare(const struct provocation *provocation) {
    (void)provocation;
    return alloc_string("--provoke is not implemented");
}
