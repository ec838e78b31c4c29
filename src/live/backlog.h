// Records that wait for the analysis. With machine code it may wait for nvdisasm, and the program must not wait with
// it. So from the first MACHINE_CODE record on, records are kept here and fed to it apart from the reading of rings.
#pragma once

#include "kernel/sass/disassembler.h"
#include "live/enricher.h"

enum { BACKLOG_BYTES_MAX = 256 << 20 };

// Set the first five members. Without a disassembler, or an nvdisasm for it, it never opens.
struct backlog {
    record_taker *take;
    void *self;
    struct disassembler *disassembler; // it is told of machine code as that arrives
    struct enricher *enricher;         // it keeps an ended process's stacks until the end has been fed
    size_t bytes_max;

    bool is_open;
    bool is_feeding; // `take` is at work on a record from here, so the collector is not
    size_t bytes;
    struct backlog_chunk *chunks; // oldest first
};

bool backlog_keep(struct backlog *backlog, const struct record *record);

// Returns false if the caller is to pass the record on itself. It may be called while a record is being fed.
static inline bool backlog_accepts(struct backlog *backlog, const struct record *record) {
    return (backlog->is_open || record->type == RECORD_MACHINE_CODE) && backlog_keep(backlog, record);
}

// It still accepts records, but no more should be read.
static inline bool backlog_is_full(const struct backlog *backlog) {
    return backlog->is_open && backlog->bytes >= backlog->bytes_max;
}

// Gives `take` the oldest records, for about so long, and at least one if there is any. Returns their size.
size_t backlog_feed(struct backlog *backlog, double seconds);
// Only when it is empty. It opens again at the next MACHINE_CODE record.
void backlog_close(struct backlog *backlog);
