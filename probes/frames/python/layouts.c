#include "base/array.h"
#include "frames/python/interpreter.h"

enum { OLDEST_MINOR = 10 };

// clang-format off
static const struct python_layout layouts[] = {
    // thread         frame            code                     str
    {24, 0, false,    24, 32, 96, 0,   112, 104, 40, 0,   0,    48, 72}, // 3.10
    {56, 8, true,     48, 32, 56, 69,  128, 112, 72, 184, 168,  48, 72}, // 3.11
    {56, 0, true,     8,  0,  56, 70,  128, 112, 68, 192, 176,  40, 56}, // 3.12
    {72, 0, false,    8,  0,  56, 70,  128, 112, 68, 200, 184,  40, 56}, // 3.13
    {72, 0, false,    8,  0,  56, 74,  128, 112, 68, 208, 192,  40, 56}, // 3.14
};
// clang-format on

const struct python_layout *python_layout_of(long minor) {
    size_t index = (size_t)(minor - OLDEST_MINOR);
    return index < COUNT_OF(layouts) ? &layouts[index] : NULL;
}
