// C++ names, as the C++ runtime's demangler spells them.
#pragma once

#include <stddef.h>

// A new string: the demangled name, or a copy if it is not mangled.
char *name_demangle(const char *name);

struct name_part {
    const char *start;
    int length;
};

// Without its return type and parameters: "ns::scale<float>".
struct name_part name_qualified(const char *demangled);
// Without its scope and template arguments either: "scale".
struct name_part name_identifier(const char *demangled);
// Fills up to `capacity` parameter types and returns how many there are.
size_t name_parameters(const char *demangled, struct name_part *parameters, size_t capacity);
