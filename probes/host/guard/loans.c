#include "host/guard/loans.h"

#include <string.h>

#include "host/guard/buffers.h"
#include "host/guard/faults.h"
#include "host/guard/lock.h"
#include "host/guard/pages.h"
#include "runtime/shim.h"

static bool open_if_guardable(struct span bytes, uintptr_t owner) {
    if (!buffers_exist() || span_is_empty(bytes) || !buffers_find(pages_under(bytes), NULL))
        return false;
    guard_lock();
    pages_open(pages_under(bytes), owner);
    guard_unlock();
    return true;
}

void loan_open(struct loan *loan, const void *start, uint64_t size) {
    loan->opened |= open_if_guardable(span_of_bytes((uintptr_t)start, size), (uintptr_t)loan);
}

uint64_t loan_open_string(struct loan *loan, const char *string) {
    struct buffer buffer;
    if (!buffers_exist() || !buffers_find(span_of_bytes((uintptr_t)string, 1), &buffer))
        return 0;
    loan_open(loan, string, buffer.bytes.end - (uintptr_t)string);
    return strlen(string) + 1;
}

void loan_check(const struct loan *loan, const void *start, uint64_t size, enum access_mode mode) {
    if (!loan->opened || !pages_watch_count() || shim_in_driver() || faults_role()->in_host_function)
        return;
    struct region region = region_of_range((uintptr_t)start, size);
    bool conflicts = false;
    region_normalise(&region);
    guard_lock();
    for (size_t i = 0; i < pages_watch_count() && !conflicts; i++)
        conflicts = watch_conflicts(pages_watch(i), &region, mode);
    guard_unlock();
    if (conflicts) {
        struct host_access_record record = {
            .head.type = RECORD_HOST_ACCESS, .call = streamsan_call(loan->call), .region = region, .mode = mode};
        streamsan_emit(&record.head, sizeof record, NULL, 0);
    }
}

void loan_end(const struct loan *loan) {
    if (!loan->opened)
        return;
    guard_lock();
    pages_close((uintptr_t)loan);
    guard_unlock();
}

void loan_for_good(struct span bytes) {
    open_if_guardable(bytes, OWNER_LASTING);
}

void loan_allocation_for_good(uintptr_t address) {
    struct buffer buffer;
    if (buffers_exist() && buffers_find(span_of_bytes(address, 1), &buffer))
        loan_for_good(buffer.bytes);
}
