// Makes a hooked call: has its row describe it, and passes it on while the decoders can see that description.
#pragma once

#include "host/libraries/invocation.h"

struct hook {
    struct function function;
    const struct instance *instance;
    void *original;
};

struct raw_arguments {
    double reals[4];
    uint64_t words[PARAMETERS_MAX]; // the upper half of an int's is arbitrary
};

uint64_t dispatch(const struct hook *hook, const struct raw_arguments *raw);
