// For functions of the C library that the shim stands in front of.
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>

#include "runtime/shim.h"

// Opens the definition of a hook, in which next_NAME() is the function that the target would have called without us.
// That is looked up as the shim loads: later, dlsym might run in a signal handler, or free a message of dlerror's that
// the target is printing. Constructors that run before ours look it up on demand.
// The hook's C name is private, so that it cannot clash with the headers' inline forms.
#define HOOK(type, name, parameters)                                                    \
    typedef type name##_function parameters;                                            \
    static name##_function *next_##name(void) {                                         \
        static name##_function *_Atomic known;                                          \
        name##_function *function = atomic_load_explicit(&known, memory_order_relaxed); \
        if (!function)                                                                  \
            known = function = (name##_function *)dlsym(RTLD_NEXT, #name);              \
        return function;                                                                \
    }                                                                                   \
    __attribute__((constructor)) static void find_##name(void) {                        \
        if (!next_##name())                                                             \
            dlerror();                                                                  \
    }                                                                                   \
    SHIM_EXPORT type hook_##name parameters __asm__(#name);                             \
    type hook_##name parameters

// Where every parameter travels in an integer register, one signature serves for all.
#define WORDS (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f)
#define CALL_NEXT(name) next_##name()(a, b, c, d, e, f)
