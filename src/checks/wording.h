// The phrases that findings are made of.
#pragma once

#include "base/text.h"
#include "checks/identity.h"

// Short enough to pass by value, so that phrases can be arguments of one printf.
struct phrase {
    char text[200];
};

// "stream 2"; a peer's is "stream 2 of process 4711".
struct phrase phrase_stream(const struct process *process, struct stream_label stream);
// The same, with its name and whether it is non-blocking. The caller frees it.
char *describe_stream(const struct process *process, struct stream_label stream);
struct phrase phrase_size(uint64_t bytes);
// The function that the user called, such as cudaMemcpyAsync.
struct phrase phrase_call(struct checks *checks, const struct call *call);
// The same, from the name of the driver's call and its stack. The caller frees it.
char *describe_call(const char *name, const struct stack *stack);
// "line 51" if the finding's first citation is in the same file, else "pipeline.cu:51", or a function and offset.
struct phrase phrase_place(struct checks *checks, const struct finding *finding, const struct call *call);
// Gives each citation of an access its place, with the file's name.
void name_places(struct finding *finding);
// "a kernel", "a copy", "the CPU"
struct phrase phrase_noun(struct checks *checks, const struct operation *operation);

// The same, but "another kernel" if `first` is a kernel too.
struct phrase phrase_other(struct checks *checks, const struct operation *operation, const struct operation *first);
// Such as "matrix B of cublasGemmEx", or NULL. `access` may be NULL.
const char *operand_name(struct checks *checks, const struct access *access);

// `stream` may be NULL. The role reads "WHAT by cudaEventRecord on stream 2".
void cite_call(struct checks *checks, struct finding *finding, const char *what, const struct call *call,
               const struct stream_label *stream);
// `access` may be NULL, and `what` too if it is not. A node of a graph is followed by its launch.
void cite_operation(struct checks *checks, struct finding *finding, const char *what, const struct operation *operation,
                    const struct access *access);
// Cites both sides of a race, and says which bytes they share.
void cite_race(struct checks *checks, struct finding *finding, const struct conflict *conflict);

// A wait for an event, and the record that goes with it.
struct event_pair {
    struct stream_label waiter, recorder;
    struct call wait, record;
    uint64_t record_tick;
};

// `pair` may be NULL.
void draw_race(struct checks *checks, struct finding *finding, const struct conflict *conflict,
               const struct event_pair *pair);

// "2 KiB of device memory allocated at pipeline.cu:36"; at a package's line, if the finding leads with one.
void add_allocation(struct checks *checks, const struct finding *finding, struct text *text,
                    const struct allocation *allocation);
// The memory that an access is to. A block whose own place is unknown is given with the allocation around it.
void add_owner(struct checks *checks, const struct finding *finding, struct text *text, const struct access *access);
// 0 if it is not known.
uint64_t shared_size(const struct conflict *conflict);
// Takes over `why`, and adds the doubt to it, which may be NULL.
void set_why(struct finding *finding, struct text *why, const char *doubt, enum shortfall unmeasured);
// Takes over `remedy`, and offers it before the fix that the finding has.
void offer_first(struct finding *finding, char *remedy);
