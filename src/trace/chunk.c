#include "trace/chunk.h"

#include "base/hash.h"

enum { DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };

static bool has_times(const struct record *record) {
    return record_has_call(record) && record->size >= sizeof(struct call_record);
}

// Threads' calls come a little out of order, so the sign goes in the lowest bit.
static void add_difference(struct chunk *chunk, uint64_t from, uint64_t to) {
    uint64_t rest = (to - from) << 1 ^ -((to - from) >> 63);
    for (; rest >= MORE_DIGITS; rest >>= DIGIT_BITS)
        ARRAY_PUSH(chunk->times, (unsigned char)(rest | MORE_DIGITS));
    ARRAY_PUSH(chunk->times, (unsigned char)rest);
}

static uint64_t read_difference(const unsigned char **next, const unsigned char *end) {
    uint64_t value = 0;
    for (unsigned shift = 0; *next < end && shift < 64; shift += DIGIT_BITS) {
        value |= (uint64_t)(**next & (MORE_DIGITS - 1)) << shift;
        if (*(*next)++ < MORE_DIGITS)
            break;
    }
    return value >> 1 ^ -(value & 1);
}

void chunk_add(struct chunk *chunk, const struct record *record) {
    ARRAY_RESERVE(chunk->records, chunk->records.count + record->size);
    struct call_record *copy = memcpy(chunk->records.items + chunk->records.count, record, record->size);
    chunk->records.count += record->size;
    ((struct record *)copy)->check = 0;
    if (!has_times(record))
        return;
    add_difference(chunk, chunk->last_time, copy->call.began);
    add_difference(chunk, copy->call.began, copy->call.ended);
    chunk->last_time = copy->call.ended;
    copy->call.began = copy->call.ended = 0;
}

static uint64_t check_of(const unsigned char *records, size_t records_size, const unsigned char *times,
                         size_t times_size) {
    return hash_bytes(hash_bytes(records_size, records, records_size), times, times_size);
}

struct chunk_head chunk_head_of(const struct chunk *chunk) {
    return (struct chunk_head){
        (uint32_t)chunk->records.count, (uint32_t)chunk->times.count,
        check_of(chunk->records.items, chunk->records.count, chunk->times.items, chunk->times.count)};
}

void chunk_clear(struct chunk *chunk) {
    chunk->records.count = chunk->times.count = 0;
    chunk->last_time = 0;
}

void chunk_free(struct chunk *chunk) {
    ARRAY_FREE(chunk->records);
    ARRAY_FREE(chunk->times);
}

bool chunk_restore(struct chunk_head head, unsigned char *body) {
    const unsigned char *times = body + head.records_size, *times_end = times + head.times_size;
    if (head.records_size % RECORD_ALIGNMENT || head.check != check_of(body, head.records_size, times, head.times_size))
        return false;
    uint64_t last_time = 0;
    for (size_t at = 0; at < head.records_size;) {
        struct record *record = (struct record *)(body + at);
        if (!record->size || record->size % RECORD_ALIGNMENT || record->size > head.records_size - at)
            return false;
        at += record->size;
        if (!has_times(record))
            continue;
        struct call *call = &((struct call_record *)record)->call;
        call->began = last_time + read_difference(&times, times_end);
        call->ended = last_time = call->began + read_difference(&times, times_end);
    }
    return true;
}
