// Threads of low priority that each run one nvdisasm at a time, and store what it lists.
#pragma once

#include "kernel/sass/disassembler.h"
#include "kernel/sass/disassembler/cache.h"
#include "kernel/sass/disassembler/jobs.h"
#include "kernel/sass/disassembler/nvdisasm.h"

struct workers;

// No thread runs until workers_start, which may be called again, and returns whether any does.
struct workers *workers_create(struct disassembler_limits limits);
bool workers_start(struct workers *workers, const char *nvdisasm, struct listing_cache *cache);
void workers_free(struct workers *workers);

// These copy the text.
void workers_expect(struct workers *workers, const struct kernel_text *text);
// Its listing has been found without them.
void workers_forget(struct workers *workers, const struct kernel_text *text);
// It goes first. The job lasts until its outcome is collected or another is wanted.
struct job *workers_want(struct workers *workers, const struct kernel_text *text);
// Waits for so long at most, and less than a second. The outcome is zeroed if the job is not done.
struct outcome workers_collect(struct workers *workers, struct job *job, double seconds);
