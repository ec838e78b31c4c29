// The phrases that findings are made of.
#pragma once

#include "base/text.h"
#include "checks/checks.h"

// Short enough to pass by value, so that phrases can be arguments of one printf.
struct phrase {
    char text[200];
};

struct phrase phrase_stream(struct stream_label stream); // "stream 2"
struct phrase phrase_size(uint64_t bytes);
// The function that the user called, such as cudaMemcpyAsync.
struct phrase phrase_call(struct checks *checks, const struct call *call);
// "line 51" if the finding's first citation is in the same file, else "pipeline.cu:51", or a function and offset.
struct phrase phrase_place(struct checks *checks, const struct finding *finding, const struct call *call);
// "a kernel", "a copy", "the CPU"
struct phrase phrase_noun(struct checks *checks, const struct operation *operation);

// The same, but "another kernel" if `first` is a kernel too.
struct phrase phrase_other(struct checks *checks, const struct operation *operation, const struct operation *first);

// The call to put a fix beside: the launch, for a node of a graph.
static inline const struct call *submitting_call(const struct operation *operation) {
    return operation->run.number ? &operation->run.call : &operation->call;
}

uint64_t site_of_call(struct checks *checks, const struct call *call);
uint64_t site_of_operation(struct checks *checks, const struct operation *operation);

// `stream` may be NULL. The role reads "WHAT by cudaEventRecord on stream 2".
void cite_call(struct checks *checks, struct finding *finding, const char *what, const struct call *call,
               const struct stream_label *stream);
// `access` may be NULL, and `what` too if it is not. A node of a graph is followed by its launch.
void cite_operation(struct checks *checks, struct finding *finding, const char *what, const struct operation *operation,
                    const struct access *access);
// Cites both sides of a race, and says which bytes they share.
void cite_race(struct checks *checks, struct finding *finding, const struct conflict *conflict);

// `pair` may be NULL.
void draw_race(struct checks *checks, struct finding *finding, const struct conflict *conflict,
               const struct event_pair *pair);

// "2 KiB of device memory allocated at pipeline.cu:36"
void add_allocation(struct checks *checks, struct text *text, const struct allocation *allocation);
// 0 if it is not known.
uint64_t shared_size(const struct conflict *conflict);
// Takes over `why`, and adds the verdict's doubt to it.
void set_why(struct finding *finding, struct text *why, struct verdict verdict);
