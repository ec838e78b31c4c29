#include "live/pids.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The fields of /proc/PID/stat, counted from the one after the name.
enum { FIELD_STATE, FIELD_PARENT, FIELD_THREADS = 17 };

struct status {
    char state;
    long parent, threads;
};

static struct status status_of(pid_t pid) {
    char path[32], line[512] = "", *rest;
    struct status status = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return status;
    char *name_end = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL; // a name may hold anything
    fclose(file);
    const char *field = name_end ? strtok_r(name_end + 1, " ", &rest) : NULL;
    for (int index = 0; field; field = strtok_r(NULL, " ", &rest), index++) {
        if (index == FIELD_STATE)
            status.state = *field;
        else if (index == FIELD_PARENT)
            status.parent = strtol(field, NULL, 10);
        else if (index == FIELD_THREADS)
            status.threads = strtol(field, NULL, 10);
    }
    return status;
}

bool pid_is_descendant(pid_t pid) {
    while (pid > 0 && pid != getpid())
        pid = (pid_t)status_of(pid).parent;
    return pid > 0;
}

// A process whose main thread has exited is shown as a zombie too, while its other threads run.
bool pid_has_ended(pid_t pid) {
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return true;
    struct status status = status_of(pid);
    return status.state == 'Z' && status.threads <= 1;
}
