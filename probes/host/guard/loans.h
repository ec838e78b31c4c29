// Memory that is handed to someone who cannot take a fault, such as the kernel or a network card.
#pragma once

#include "host/guard/span.h"

// One call's buffers. Their pages stay open until loan_end, even if work on their other bytes is queued meanwhile.
struct loan {
    const char *call;
    bool opened;
};

void loan_open(struct loan *loan, const void *start, uint64_t size);
// Records the access if it conflicts with queued work. The bytes must have been opened.
void loan_check(const struct loan *loan, const void *start, uint64_t size, enum access_mode mode);
// Opens a string's pages, and returns its size: 0 if it lies in no buffer.
uint64_t loan_open_string(struct loan *loan, const char *string);
// Opens each buffer that one of the words points into, from there to its end.
void loan_open_arguments(struct loan *loan, const uintptr_t *words, size_t count);
// After a call has failed with EFAULT. Returns false if no guarded page can have been the cause.
bool loan_open_everything(struct loan *loan);
void loan_end(const struct loan *loan);

// Never guards these pages again, until their allocation is freed.
void loan_for_good(struct span bytes);
// The same for the whole allocation that holds `address`.
void loan_allocation_for_good(uintptr_t address);
// Never guards any page again, and counts that for each later use.
void loan_everything_for_good(void);
bool loans_cover_everything(void);
