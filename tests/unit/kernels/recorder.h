// The buffers that the corpus runs on, and which of their bytes were touched.
#pragma once

#include <stdbool.h>

#include "unit/kernels/case.h"

enum { BUFFER_SIZE = 2 * CASE_REACH, MOST_BUFFERS = 8 };

struct recording {
    unsigned char *memory;  // the buffers, one after another
    unsigned char *touched; // for each of those bytes, a bit for each access_mode
    size_t size;            // of the buffers handed out
};

extern struct recording recording;

// Takes all buffers back.
void recording_reset(void);
