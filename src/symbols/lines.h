// Source lines and inlined calls, from DWARF.
#pragma once

#include <libelf.h>

#include "symbols/binary.h"

struct lines;

struct lines *lines_open(Elf *elf); // NULL if it has no DWARF
void lines_close(struct lines *lines);
// Appends a location for each function at the address, innermost first; none if the address is not covered.
void lines_locate(struct lines *lines, uint64_t address, location_list *locations);
