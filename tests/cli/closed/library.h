#pragma once

#include <cuda.h>

typedef CUmodule loader(const void *image);

struct library {
    const void *in_file;
    const void *(*on_heap)(void);
    loader *load;
    CUmodule (*call_back)(loader *callback, const void *image);
};
