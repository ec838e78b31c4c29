// The names by which a user may know a function.
#pragma once

#include <stdbool.h>

// For the symbol _ZN3app4stepIiEEvT_.isra.0:
struct function_names {
    char *linked;    // _ZN3app4stepIiEEvT_
    char *signature; // app::step<int>(int)
    char *qualified; // app::step<int>
    char *plain;     // app::step
};

// False for a symbol that is never called, such as the cold part of a function.
bool function_names_init(struct function_names *names, const char *symbol);
void function_names_free(struct function_names *names);
bool function_names_match(const struct function_names *names, const char *pattern);
