// Records, rearranged to compress well. A loop's records differ from turn to turn in little but their times, so those
// are taken out and kept apart, as differences. A zeroed chunk is empty.
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "trace/records.h"

// The records follow, with their times and checks zeroed, and then the times.
struct chunk_head {
    uint32_t records_size, times_size;
    uint64_t check; // of both
};

struct chunk {
    ARRAY(unsigned char) records, times;
    uint64_t last_time;
};

void chunk_add(struct chunk *chunk, const struct record *record);
struct chunk_head chunk_head_of(const struct chunk *chunk);
void chunk_clear(struct chunk *chunk);
void chunk_free(struct chunk *chunk);

// Puts the times back into the records at `body`. Returns false if the chunk is damaged.
bool chunk_restore(struct chunk_head head, unsigned char *body);
