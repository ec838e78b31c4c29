#include "runtime/control.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int connect_to(const struct sockaddr_un *name, socklen_t size, int flags) {
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (connection >= 0 && connect(connection, (const struct sockaddr *)name, size) != 0) {
        int cause = errno;
        close(connection);
        errno = cause;
        return -1;
    }
    return connection;
}

// Fails with ECONNREFUSED if neither socket is there.
static int connect_to_command(const struct control_address *address, int flags) {
    int connection = connect_to(&address->socket, address->size, flags);
    if (connection >= 0 || errno != ECONNREFUSED || address->held_socket < 0)
        return connection;
    struct sockaddr_un held = {.sun_family = AF_UNIX};
    snprintf(held.sun_path, sizeof held.sun_path, "/proc/%d/fd/%d", address->command, address->held_socket);
    connection = connect_to(&held, sizeof held, flags);
    if (connection < 0 && (errno == ENOENT || errno == EACCES))
        errno = ECONNREFUSED;
    return connection;
}

bool streamsan_ask(const struct control_address *address, struct control_message *message, int descriptor,
                   const void *question_bytes, void **answer_bytes) {
    int cancellable, unwanted = -1;
    pid_t command;
    void *none;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    int connection = (int)TEMP_FAILURE_RETRY(connect_to_command(address, 0));
    bool answered = connection >= 0 && control_trusts_peer(connection, CONTROL_PROBE, &command) &&
                    control_send(connection, *message, descriptor, question_bytes) &&
                    control_receive(connection, answer_bytes ? SIZE_MAX : 0, message, &unwanted,
                                    answer_bytes ? answer_bytes : &none);
    if (answered && unwanted >= 0)
        close(unwanted);
    if (connection >= 0)
        close(connection);
    pthread_setcancelstate(cancellable, NULL);
    return answered;
}

bool control_command_is_gone(const struct control_address *address) {
    int connection = connect_to_command(address, SOCK_NONBLOCK);
    if (connection >= 0)
        close(connection);
    return connection < 0 && errno == ECONNREFUSED;
}
