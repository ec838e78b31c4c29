// follow [PATTERN...] -- PROGRAM [ARG...]: runs a program with the shim's codelet hooks, and prints a line for each
// codelet record, blind spot and mark, indented by its thread's depth. Exits with 125 if a pattern matches nothing.
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/status.h"
#include "live/codelets/codelets.h"
#include "protocol/ring.h"
#include "protocol/variables.h"
#include "trace/records.h"

enum { POLL_MILLISECONDS = 2 };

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
static void print_rings(int listener) {
    for (int connection; (connection = accept(listener, NULL, NULL)) >= 0; close(connection)) {
        struct ring_message message;
        ring_message_init(&message);
        if (recvmsg(connection, &message.header, 0) != 1)
            continue;
        int memory;
        memcpy(&memory, CMSG_DATA((struct cmsghdr *)message.control), sizeof memory);
        print_records(mmap(NULL, sizeof(struct ring), PROT_READ, MAP_SHARED, memory, 0));
    }
}

static int listen_for_rings(void) {
    char name[sizeof(struct sockaddr_un)];
    snprintf(name, sizeof name, "streamsan-follow-%d", getpid());
    setenv(RING_SOCKET_VARIABLE, name, 1);
    struct sockaddr_un address;
    socklen_t size = ring_socket_address(name, &address);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0)
        abort();
    return listener;
}

static int run(char **command, struct codelets *codelets) {
    pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        _exit(STATUS_NOT_FOUND);
    }
    int status;
    struct pollfd questions = {.fd = codelets ? codelets_descriptor(codelets) : -1, .events = POLLIN};
    while (waitpid(child, &status, WNOHANG) == 0)
        if (poll(&questions, 1, POLL_MILLISECONDS) > 0)
            codelets_serve(codelets);
    return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL_BASE + WTERMSIG(status);
}

int main(int argc, char **argv) {
    int count = 0;
    while (1 + count < argc && strcmp(argv[1 + count], "--") != 0)
        count++;
    char *problem = NULL;
    struct codelets *codelets = count ? codelets_start((const char *const *)argv + 1, count, &problem) : NULL;
    int listener = listen_for_rings(), status = run(argv + count + 2, codelets);
    print_rings(listener);
    if (codelets)
        problem = codelets_finish(codelets);
    if (problem) {
        puts(problem);
        status = STATUS_TOOL_FAILED;
    }
    free(problem);
    return status;
}
