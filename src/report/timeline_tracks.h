// What a timeline holds: timeline.c fills it from records, and timeline_json.c writes it.
#pragma once

#include "report/timeline.h"

// Bounds the memory, and keeps the file at a size that a browser opens.
enum { TIMELINE_ITEMS_MAX = 500000 };

// Processes, tracks and slices refer to each other by number: the index plus 1, with 0 for none.
struct timeline_process {
    const char *host, *title;
    int pid;
    uint64_t first_time; // UINT64_MAX until it makes a call
};

struct timeline_track {
    uint32_t process;
    uint32_t thread; // 0 for a stream
    const char *name;
    uint32_t last_slice;
    struct timestamp last_timestamp; // of a stream's last slice
    bool awaited;                    // an arrow leads from that slice to the host
};

struct timeline_slice {
    uint64_t start, end;
    uint64_t call_began; // with the thread, tells which call it stands for
    uint32_t thread, track;
    const char *name, *place; // the second may be NULL
    bool unfinished;          // a wait that has not returned
};

struct timeline_arrow {
    uint32_t from, to;
};

struct timeline {
    ARRAY(struct timeline_process) processes;
    ARRAY(struct timeline_track) tracks;
    ARRAY(struct timeline_slice) slices;
    ARRAY(struct timeline_arrow) arrows;
    uint64_t omitted; // records that came after the limit

    struct interned *strings; // owns every string above
};
