#include "cli/tracing.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "live/codelets/codelets.h"
#include "live/environment.h"
#include "live/measuring.h"
#include "protocol/variables.h"
#include "trace/schema.h"

bool tracing_prepare(struct session *session, const struct options *options, bool every_stack, record_taker *take,
                     void *self) {
    *session =
        (struct session){.timeout = options->timeout, .lockstep = options->halting && !options->record, .self = self};
    struct control_address outer;
    if (control_locate(SERVICE_RING, &outer))
        control_notify(&outer, NOTICE_NESTED);
    if (!collector_open(&session->collector, every_stack, take, self)) {
        complain("cannot open a socket for the probes: %s", strerror(errno));
        return false;
    }
    if (session->lockstep)
        setenv(LOCKSTEP_VARIABLE, options->halting == HALT_AND_WAIT ? "wait" : "end", true);
    else
        unsetenv(LOCKSTEP_VARIABLE);
    char *problem = environment_prepare(!options->no_host_guard);
    if (!problem && options->exact)
        problem = measuring_prepare(options->exact, NULL, 0);
    if (!problem && options->provocation.wanted)
        problem = provoke_prepare(&options->provocation);
    if (!problem && options->codelets.count)
        session->codelets = codelets_start(options->codelets.items, options->codelets.count, &problem);
    if (problem)
        collector_close(&session->collector);
    return all_is_well(problem);
}

void tracing_announce(struct session *session, const struct options *options, uint32_t flags) {
    struct text strings = {0};
    for (char **argument = options->operands; *argument; argument++)
        text_add_bytes(&strings, *argument, strlen(*argument) + 1);
    char *root = repository_root(), *directory = getcwd(NULL, 0);
    text_add(&strings, "%s", directory && strlen(directory) > strlen(root) ? path_below(directory, root) : "");
    struct text_record fixed = {.id = flags, .count = (uint32_t)options->operand_count};
    struct record *record = record_create(RECORD_RUN, &fixed, strings.chars, strings.length + 1);
    session->collector.take(session->collector.self, record);
    free(record);
    free(strings.chars);
    free(directory);
    free(root);
}

void tracing_add_problem(struct session *session, char *problem) {
    if (problem)
        collector_add_text(&session->collector, RECORD_PROBLEM, problem);
    free(problem);
}

struct end_record tracing_follow(struct session *session, const struct options *options, int start_error) {
    struct end_record end = {.head = {sizeof end, RECORD_RUN_END, 0}};
    if (start_error) {
        tracing_add_problem(session, alloc_format("cannot run %s: %s", options->operands[0], strerror(start_error)));
        end.exit_status = start_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    } else {
        end.flags = session_follow(session);
        end.exit_status = session->target.status;
    }
    return end;
}

char *tracing_unmatched_codelets(struct session *session) {
    char *problem = session->codelets ? codelets_finish(session->codelets) : NULL;
    session->codelets = NULL;
    return problem;
}

int tracing_await(struct session *session, const struct end_record *end) {
    if (end->flags != END_INTERRUPTED)
        return end->exit_status;
    target_wait(&session->target);
    return session->target.status;
}
