// Reads the chunks of a compressed trace back.
#pragma once

#include <stdio.h>

#include "trace/splitter.h"

struct unpacker;

enum unpacking { UNPACKED_CHUNK, UNPACKED_ALL, UNPACKING_CUT_SHORT, UNPACKING_DAMAGED };

// The stream stands just after the header.
struct unpacker *unpacker_create(FILE *file);
// Adds the next chunk's records to the splitter.
enum unpacking unpacker_next(struct unpacker *unpacker, struct splitter *splitter);
// How many of the stream's bytes the good chunks so far came from.
uint64_t unpacker_offset(const struct unpacker *unpacker);
void unpacker_free(struct unpacker *unpacker);
