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
void loan_end(const struct loan *loan);

// Never guards these pages again, until their allocation is freed.
void loan_for_good(struct span bytes);
// The same for the whole allocation that holds `address`.
void loan_allocation_for_good(uintptr_t address);
