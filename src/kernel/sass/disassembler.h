// Turns machine code into text with the user's own nvdisasm. That takes long to start, so each run is given many
// kernels, and what it printed is kept on disk.
#pragma once

#include "kernel/sass/code.h"

struct disassembler;

// Starts nothing, and looks for nothing yet.
struct disassembler *disassembler_create(void);
void disassembler_free(struct disassembler *disassembler); // takes NULL

// Whether there is an nvdisasm to run.
bool disassembler_is_present(struct disassembler *disassembler);

// The kernel's listing, which the caller frees: nvdisasm's line for each instruction, and no other. The addresses in it
// need not start at 0. Returns NULL and a static phrase in `why_not` if there is none.
char *disassembler_listing(struct disassembler *disassembler, const struct machine_code *code, const char **why_not);
