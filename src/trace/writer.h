// Writes a trace in the current format: chunks of records in one Zstandard frame.
#pragma once

#include <stdio.h>

#include "trace/records.h"

struct trace_writer;

// Errors show in the stream's error flag.
struct trace_writer *trace_writer_start(FILE *file);
void trace_writer_add(struct trace_writer *writer, const struct record *record);
// Makes all that has been added readable from the file.
void trace_writer_flush(struct trace_writer *writer);
// Frees the writer, and leaves the stream open.
void trace_writer_finish(struct trace_writer *writer);
