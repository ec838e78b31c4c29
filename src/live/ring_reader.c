#include "live/ring_reader.h"

#include <string.h>
#include <time.h>

static uint64_t least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

uint64_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// The process may have overwritten its counter.
void ring_reader_look(struct ring_reader *reader) {
    uint64_t unread = atomic_load_explicit(&reader->ring->written, memory_order_acquire) - reader->read;
    reader->limit = reader->read + least(unread, RING_CAPACITY);
}

bool ring_reader_has_backlog(const struct ring_reader *reader) {
    return reader->read < reader->limit && !reader->splitter.damaged;
}

size_t ring_reader_refill(struct ring_reader *reader) {
    size_t offset = reader->read % RING_CAPACITY, size = least(reader->limit - reader->read, RING_PORTION);
    size_t before_wrap = least(size, RING_CAPACITY - offset);
    unsigned char *room = splitter_room(&reader->splitter, size);
    memcpy(room, reader->ring->bytes + offset, before_wrap);
    memcpy(room + before_wrap, reader->ring->bytes, size - before_wrap);
    splitter_filled(&reader->splitter, size);
    reader->read += size;
    atomic_store_explicit(&reader->ring->read, reader->read, memory_order_release);
    reader->read_at = nanoseconds_now();
    reader->front = splitter_next(&reader->splitter);
    return size;
}

// A process in a time namespace may have a clock that is ahead of ours, but no call ended after we read of it.
uint64_t ring_reader_time(const struct ring_reader *reader) {
    return least(record_time(reader->front), reader->read_at);
}

void ring_reader_advance(struct ring_reader *reader) {
    reader->taken += reader->front->size;
    reader->front = splitter_next(&reader->splitter);
}

void ring_reader_acknowledge(const struct ring_reader *reader) {
    reader->ring->judged = reader->taken;
}

void ring_reader_answer(const struct ring_reader *reader, struct launch_bounds bounds) {
    reader->ring->bounds = bounds;
    reader->ring->answered = reader->taken + reader->front->size;
}
