// Turns machine code into text with the user's own nvdisasm. That takes long to start, so each run is given many
// kernels, and what it printed is kept on disk. These functions are for one thread; nvdisasm is a child of others.
#pragma once

#include "kernel/sass/code.h"

// The user's: the path of nvdisasm, or "none".
#define NVDISASM_VARIABLE "STREAMSAN_NVDISASM"
#define NVDISASM_ADVICE "pip install nvidia-cuda-nvdisasm, or name the file in " NVDISASM_VARIABLE

struct disassembler;

struct disassembler_limits {
    unsigned processes; // at once
    // One nvdisasm is killed after this long.
    double run_seconds, run_seconds_per_instruction;
    // All waits for listings together may last this long, plus half the time since creation.
    double waiting_seconds;
    size_t code_bytes, listing_bytes; // in memory, of kernels that nobody has asked for
    size_t cache_bytes;
};

struct disassembler_hook {
    void (*call)(void *self); // may be NULL
    void *self;
};

// Whether the variable says "none".
bool disassembler_is_turned_off(void);
// A message to free if the variable names something that cannot be run, or else NULL.
char *disassembler_setting_problem(void);

// These start nothing, and look for nothing yet.
struct disassembler *disassembler_create(void);
struct disassembler *disassembler_create_limited(struct disassembler_limits limits);
struct disassembler_limits disassembler_usual_limits(void);
// Kills what still runs. Takes NULL.
void disassembler_free(struct disassembler *disassembler);

// A file that the program loaded. If it is a Python package's, nvdisasm may be in a package beside it.
void disassembler_look_near(struct disassembler *disassembler, const char *path);
// Whether there is an nvdisasm to run.
bool disassembler_is_present(struct disassembler *disassembler);
const char *disassembler_path(struct disassembler *disassembler); // or NULL

// Packed code that may be asked for later. Nothing is run for it until some listing has missed the cache.
void disassembler_expect(struct disassembler *disassembler, const void *packed, size_t size);
// The kernel's listing, which the caller frees: nvdisasm's line for each instruction, and no other. The addresses in it
// need not start at 0. Returns NULL and a static phrase in `why_not` if there is none.
char *disassembler_listing(struct disassembler *disassembler, const struct machine_code *code, const char **why_not);
// From now on, only listings that are ready are given.
void disassembler_stop_waiting(struct disassembler *disassembler);

// The hooks may call anything here but disassembler_listing and disassembler_free.
// This one is called once, before the first nvdisasm starts.
void disassembler_on_first_miss(struct disassembler *disassembler, struct disassembler_hook hook);
// This one is called every few milliseconds while a listing is waited for.
void disassembler_set_meanwhile(struct disassembler *disassembler, struct disassembler_hook meanwhile);
// Calls `meanwhile`, for callers with long work of their own. Takes NULL.
void disassembler_let_others_run(struct disassembler *disassembler);
