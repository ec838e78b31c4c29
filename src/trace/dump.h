// Records as text, a line each, with an indented line for each item.
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "trace/records.h"

struct dump {
    FILE *out;
    struct dump_name *names;
    uint32_t process;
    uint64_t first_time;
};

void dump_record(void *self, const struct record *record);
void dump_free(struct dump *dump);
