// Replaces what a probe sends about files (modules, raw stacks, script frames, code images) with what the analysis and
// a saved trace need from them: symbolised frames, and each launched kernel's PTX or machine code.
#pragma once

#include "protocol/ring.h"
#include "trace/file.h"

struct enricher;

// With `every_stack`, each stack is symbolised as it comes, as a saved trace needs; otherwise on request.
struct enricher *enricher_create(bool every_stack, record_taker *take, void *self);
// `see` is told the path of each binary that a process loads.
void enricher_show_paths(struct enricher *enricher, void (*see)(void *self, const char *path), void *self);
void enricher_take(struct enricher *enricher, uint32_t process, const struct record *record);
// Answers the page guard from the kernel's PTX.
struct launch_bounds enricher_bounds(struct enricher *enricher, uint32_t process,
                                     const struct bounds_query_record *query);
// A frame_source, whose `self` is the enricher.
struct record *enricher_frames(void *self, uint32_t process, uint32_t id);
// While this is on, a process's stacks outlast its PROCESS_END, for a taker that is behind.
void enricher_keep_ended(struct enricher *enricher, bool keep);
// Of the processes so kept.
void enricher_forget_first_ended(struct enricher *enricher);
void enricher_free(struct enricher *enricher);
