// Which kernels the command wants measured.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct selection {
    char *glob;
    ARRAY(uint32_t) digests; // sorted
};

struct selection selection_of_environment(void);
bool selection_has(const struct selection *selection, const char *mangled);
void selection_free(struct selection *selection);
