// Socket I/O that the command and the probes share.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

// A peer that has gone gives false, and no SIGPIPE.
static inline bool send_all(int connection, const void *bytes, size_t size) {
    for (const char *next = bytes; size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(connection, next, size, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        next += sent;
        size -= (size_t)sent;
    }
    return true;
}
