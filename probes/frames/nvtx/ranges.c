#include "frames/nvtx/ranges.h"

#include <string.h>

#include "runtime/shim.h"
#include "runtime/stacks.h"

static SHIM_THREAD_LOCAL struct {
    uint32_t domains[RANGE_DEPTH];
    range_name names[RANGE_DEPTH];
    unsigned count, too_deep;
} pushed;

static int depth_in(uint32_t domain) {
    unsigned depth = pushed.too_deep;
    for (size_t i = 0; i < pushed.count; i++)
        depth += pushed.domains[i] == domain;
    return (int)depth;
}

int ranges_push(uint32_t domain, range_name name) {
    int level = depth_in(domain);
    if (pushed.count == RANGE_DEPTH) {
        pushed.too_deep++;
    } else {
        pushed.domains[pushed.count] = domain;
        pushed.names[pushed.count++] = name;
    }
    return level;
}

int ranges_pop(uint32_t domain) {
    int level = depth_in(domain) - 1;
    if (pushed.too_deep) {
        pushed.too_deep--;
    } else if (level >= 0) {
        size_t at = --pushed.count;
        while (pushed.domains[at] != domain)
            at--;
        memmove(&pushed.domains[at], &pushed.domains[at + 1], (pushed.count - at) * sizeof *pushed.domains);
        memmove(&pushed.names[at], &pushed.names[at + 1], (pushed.count - at) * sizeof *pushed.names);
    }
    return level;
}

static size_t list_frames(void **addresses, size_t capacity) {
    size_t count = 0;
    for (size_t at = pushed.count; at-- > 0 && count < capacity;) {
        addresses[count] = range_name_address(pushed.names[at]);
        count += addresses[count] != NULL;
    }
    return count;
}

__attribute__((constructor)) static void offer_ranges(void) {
    stacks_set_source(SCRIPT_RANGES, (struct script_source){.frames = list_frames});
}
