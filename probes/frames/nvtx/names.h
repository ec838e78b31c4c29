// The names of NVTX ranges. Every name makes stacks of its own, so only so many are told apart: once enough of them
// differ in their numbers alone, as "step 1" and "step 2" do, further ones become "step #".
#pragma once

#include <stdint.h>

enum { RANGE_NAME_MAX = 96 }; // in bytes, with the final zero
enum { RANGE_NAME_LIMIT = 4096 };

typedef uint16_t range_name; // 0 stands for "...": a range without a name, or one too many

// Needs no channel, since programs open ranges before CUDA starts.
range_name range_name_of(const char *text);
// Its made-up address in stacks, or NULL. A fault handler may call it.
void *range_name_address(range_name name);
