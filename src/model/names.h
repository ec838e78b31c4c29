// What a process's ids for calls and stacks stand for, and the names that it gave its streams.
#pragma once

#include "model/model.h"

enum { RECENT_STACKS = 64 };

struct names {
    uint32_t process;
    struct frame_source frames;
    struct definition *calls, *stacks, *streams;
    struct definition *recent_stacks[RECENT_STACKS]; // by id
};

static inline uint32_t own_id(uint32_t id) {
    return id & ((1U << OWN_ID_BITS) - 1);
}

// Takes NAME, FRAMES and STREAM_NAME records.
void names_take(struct names *names, const struct record *record, const struct order_step *step);
void names_free(struct names *names); // and the struct
