#include "host/guard/loans.h"

#include <stdatomic.h>
#include <string.h>

#include "host/guard/blind_spots.h"
#include "host/guard/buffers.h"
#include "host/guard/faults.h"
#include "host/guard/lock.h"
#include "host/guard/pages.h"
#include "runtime/shim.h"

static atomic_bool all_lent;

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

void loan_open_arguments(struct loan *loan, const uintptr_t *words, size_t count) {
    struct buffer buffer;
    for (size_t i = 0; i < count && buffers_exist(); i++)
        if (buffers_find(span_of_bytes(words[i], 1), &buffer))
            loan_open(loan, (const void *)words[i], buffer.bytes.end - words[i]);
}

static void open_everything(uintptr_t owner) {
    guard_lock();
    pages_open(EVERYWHERE, owner);
    guard_unlock();
}

bool loan_open_everything(struct loan *loan) {
    if (!protection_was_used() || all_lent)
        return false;
    open_everything((uintptr_t)loan);
    return loan->opened = true;
}

void loan_everything_for_good(void) {
    if (atomic_exchange(&all_lent, true))
        return;
    open_everything(OWNER_LASTING);
    if (pages_watch_count())
        blind_spots_count(BLIND_ALL_LENT);
}

bool loans_cover_everything(void) {
    return all_lent;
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
    if (conflicts)
        budget_note_conflict();
    guard_unlock();
    if (!conflicts)
        return;
    shim_speak_for_parent(true);
    struct host_access_record record = {
        .head.type = RECORD_HOST_ACCESS, .call = streamsan_call(loan->call), .region = region, .mode = mode};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
    shim_speak_for_parent(false);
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
