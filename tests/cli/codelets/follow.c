// follow [PATTERN...] -- PROGRAM [ARG...]: runs a program with the shim's codelet hooks, and prints a line for each
// codelet record, blind spot and mark, indented by its thread's depth. Exits with 125 if a pattern matches nothing.
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/status.h"
#include "live/arrivals.h"
#include "live/codelets/codelets.h"
#include "live/control.h"
#include "trace/records.h"

struct thread {
    uint32_t id;
    int depth;
};
static ARRAY(struct thread) threads;

static int *depth_of(uint32_t id) {
    ARRAY_EACH (thread, threads)
        if (thread->id == id)
            return &thread->depth;
    ARRAY_PUSH(threads, (struct thread){.id = id});
    return &threads.items[threads.count - 1].depth;
}

static void print_codelet(const struct codelet_record *record) {
    const char *name = RECORD_ITEMS(record), *task = name + strlen(name) + 1;
    bool enters = record->head.type == RECORD_CODELET_ENTER;
    int *depth = depth_of(record->call.thread), indent = enters ? (*depth)++ : --*depth;
    printf("%*s%s %s", 2 * indent, "", enters ? "enter" : "leave", name);
    if (record->call.flags & CODELET_OF_STARPU)
        printf(" (%s, task '%s', stream %#llx)",
               record->call.flags & CODELET_ASYNCHRONOUS ? "asynchronous" : "synchronous", task,
               (unsigned long long)record->stream);
    puts("");
}

static void print_records(const struct ring *ring) {
    for (uint64_t at = 0; at < ring->written;) {
        const struct record *record = (const void *)(ring->bytes + at);
        const struct text_record *text = (const void *)record;
        if (record->type == RECORD_CODELET_ENTER || record->type == RECORD_CODELET_LEAVE)
            print_codelet((const void *)record);
        if (record->type == RECORD_BLIND_SPOT)
            printf("blind spot: %s\n", (const char *)RECORD_ITEMS(text));
        if (record->type == RECORD_NAME && text->id == 0)
            printf("mark %s\n", (const char *)RECORD_ITEMS(text));
        at += record->size;
    }
}

// The programs send less than a ring holds, so all can be read once they have ended.
static void print_rings(struct arrivals *arrivals) {
    arrival_list all = arrivals_take(arrivals);
    ARRAY_EACH (arrival, all)
        print_records(arrival->ring);
    ARRAY_FREE(all);
}

static int run(char **command) {
    pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        _exit(STATUS_NOT_FOUND);
    }
    int status;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL_BASE + WTERMSIG(status);
}

int main(int argc, char **argv) {
    int count = 0;
    while (1 + count < argc && strcmp(argv[1 + count], "--") != 0)
        count++;
    struct arrivals arrivals;
    if (!control_open() || !arrivals_open(&arrivals))
        abort();
    char *problem = NULL;
    struct codelets *codelets = count ? codelets_start((const char *const *)argv + 1, count, &problem) : NULL;
    int status = run(argv + count + 2);
    control_close();
    print_rings(&arrivals);
    if (codelets)
        problem = codelets_finish(codelets);
    if (problem) {
        puts(problem);
        status = STATUS_TOOL_FAILED;
    }
    free(problem);
    return status;
}
