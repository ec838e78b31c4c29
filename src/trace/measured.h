// What the measuring probe adds to the records.
// A launch with LAUNCH_ACCESSES_FOLLOW is answered by one ACCESSES record. So is a graph launch with that flag, once
// for each kernel node that was to be measured.
#pragma once

#include "trace/records.h"

enum {
    ACCESSES_MORE = 1 << 0, // another record of the same launch follows
    // Why the record may lack some of the kernel's accesses.
    ACCESSES_TABLE_FULL = 1 << 1,
    ACCESSES_NO_TABLE = 1 << 2,
    ACCESSES_NOT_PATCHED = 1 << 3,
    ACCESSES_HIDDEN = 1 << 4, // the code has instructions that no patch sees
    // What else its machine code shows.
    ACCESSES_MAY_SIGNAL = 1 << 5,
    ACCESSES_MAY_POLL = 1 << 6,
    ACCESSES_PADS_READS = 1 << 7, // it has copies that may read less than the block that is reported for them
    // It is a closed library's, so the flags above say only what its name and architecture leave possible.
    ACCESSES_CODE_UNREAD = 1 << 8,
};

enum {
    OPERAND_SCATTERED = 1 << 8,    // the region only bounds accesses that were too many to list
    OPERAND_COPIED_ASYNC = 1 << 9, // it was read by asynchronous copies to shared memory
};
