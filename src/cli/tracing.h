// What `run` does whether it reports or only records: sets up a session as the options say, and runs the program.
#pragma once

#include "cli/options.h"
#include "live/session.h"

// Says what is wrong if it returns false. Otherwise collector_close must follow.
bool tracing_prepare(struct session *session, const struct options *options, bool every_stack, record_taker *take,
                     void *self);
// Sends the RUN record.
void tracing_announce(struct session *session, const struct options *options, uint32_t flags);
// Takes over the text, which may be NULL.
void tracing_add_problem(struct session *session, char *problem);
// Follows the program that target_start started, or gives the status for its `start_error`.
struct end_record tracing_follow(struct session *session, const struct options *options, int start_error);
// Ends --codelet's service, and returns a message to free if a pattern matched nothing.
char *tracing_unmatched_codelets(struct session *session);
// A program that outlives an interruption goes on as it would alone. Returns its exit status.
int tracing_await(struct session *session, const struct end_record *end);
