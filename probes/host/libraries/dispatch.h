// Makes a hooked call: has its row describe it, and passes it on while the decoders can see that description.
#pragma once

#include "host/libraries/invocation.h"
#include "runtime/stand_ins.h"

struct hook {
    struct function function;
    const struct instance *instance;
    void *original;
};

uint64_t dispatch(const struct hook *hook, const struct raw_arguments *raw);
