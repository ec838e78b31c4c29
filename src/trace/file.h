// Trace files: a header, then records, each with a checksum.
#pragma once

#include <stdio.h>

#include "trace/records.h"

typedef void record_taker(void *self, const struct record *record);

// Errors show in the stream's error flag.
void trace_write_header(FILE *file);
void trace_write(FILE *file, const struct record *record);

enum trace_outcome {
    TRACE_WHOLE,
    TRACE_PARTIAL,    // cut short or damaged; what came before was delivered
    TRACE_UNREADABLE, // missing, foreign or newer
};

// Unless the trace is whole, `problem` gets an explanation, which the caller frees.
enum trace_outcome trace_read(const char *path, record_taker *take, void *self, char **problem);
