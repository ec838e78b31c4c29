// Every option, with what it sets.
#pragma once

#include "cli/options.h"

// Where an option applies. --record only saves, so it takes those of tracing but not those of reporting.
enum { FOR_RUN = 1, FOR_RECORD = 2, FOR_REPORT = 4 };

struct option {
    const char *name, *value; // no value for a switch
    bool value_is_optional;
    unsigned uses;
    // Returns NULL, or what is wrong with the value, to free. `field` lies at `offset` in the options.
    char *(*set)(void *field, const char *value, struct options *options);
    size_t offset;
    const char *help;
};

extern const struct option option_table[]; // ends with a zeroed one
