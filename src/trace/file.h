// Trace files: a header, then records, each with a checksum.
#pragma once

#include <stdio.h>

#include "trace/records.h"

typedef void record_taker(void *self, const struct record *record);

// Errors show in the stream's error flag.
void trace_write_header(FILE *file);
void trace_write(FILE *file, const struct record *record);

// Delivers each record up to any cut or damage. Returns NULL if the trace is whole, or else a message to free.
char *trace_read(const char *path, record_taker *take, void *self);
