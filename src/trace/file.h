// Trace files: a header, then the records, compressed or each with a checksum.
#pragma once

#include <stdio.h>

#include "trace/records.h"

typedef void record_taker(void *self, const struct record *record);

// The last version whose records lie in the file as they are.
enum { PLAIN_TRACE_VERSION = 2 };

// Errors show in the stream's error flag. The second is for the plain versions; trace/writer.h has the current one.
void trace_write_header(FILE *file, uint32_t version);
void trace_write(FILE *file, const struct record *record);

struct trace_reader;

// A file that cannot be read has no records, and closing it says why.
struct trace_reader *trace_open(const char *path);
// NULL at the end, or at any cut or damage. The record holds until the next call.
const struct record *trace_next(struct trace_reader *reader);
// How far into the file it has got.
uint64_t trace_offset(const struct trace_reader *reader);
// Returns NULL if all of a whole trace was read, or else a message to free.
char *trace_close(struct trace_reader *reader);

// Delivers each record up to any cut or damage. Returns what trace_close does.
char *trace_read(const char *path, record_taker *take, void *self);
