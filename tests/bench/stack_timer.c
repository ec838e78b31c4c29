// For python_stacks.py: times the taking of a stack from where Python calls it.
#include "runtime/shim.h"

double nanoseconds_per_stack(int rounds);

double nanoseconds_per_stack(int rounds) {
    uint64_t began = streamsan_now();
    for (int round = 0; round < rounds; round++)
        streamsan_stack();
    return (double)(streamsan_now() - began) / rounds;
}
