#include "protocol/control.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/variables.h"

struct control_address control_address_of(const char *name, size_t length) {
    struct control_address address = {.socket.sun_family = AF_UNIX};
    length = length < sizeof address.socket.sun_path ? length : 0;
    memcpy(address.socket.sun_path + 1, name, length);
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    return address;
}

void control_publish(const char *name, int held_socket, unsigned services) {
    char value[2 * sizeof(struct sockaddr_un)];
    snprintf(value, sizeof value, "%s:%x:%d:%d", name, services, getpid(), held_socket);
    setenv(CONTROL_VARIABLE, value, true);
}

bool control_locate(enum control_service service, struct control_address *address) {
    const char *value = getenv(CONTROL_VARIABLE), *colon = value ? strchr(value, ':') : NULL;
    char *rest;
    if (!colon || !(strtoul(colon + 1, &rest, 16) >> service & 1))
        return false;
    *address = control_address_of(value, (size_t)(colon - value));
    address->command = *rest ? (pid_t)strtol(rest + 1, &rest, 10) : 0;
    address->held_socket = *rest ? (int)strtol(rest + 1, NULL, 10) : -1;
    return true;
}

void control_notify(const struct control_address *address, enum control_notice notice) {
    if (address->command > 0)
        sigqueue(address->command, NOTICE_SIGNAL, (union sigval){.sival_int = (int)notice});
}

bool control_trusts_peer(int connection, enum control_end own_end, pid_t *peer) {
    struct ucred other;
    socklen_t size = sizeof other;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &other, &size) != 0)
        return false;
    *peer = other.pid;
    uid_t command = own_end == CONTROL_COMMAND ? geteuid() : other.uid;
    return other.uid == geteuid() || command == 0;
}

static bool send_all(int connection, const void *bytes, size_t size) {
    for (const char *next = bytes; size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(connection, next, size, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        next += sent;
        size -= (size_t)sent;
    }
    return true;
}

static bool receive_all(int connection, void *bytes, size_t size) {
    for (char *next = bytes; size;) {
        ssize_t received = TEMP_FAILURE_RETRY(recv(connection, next, size, 0));
        if (received <= 0)
            return false;
        next += received;
        size -= (size_t)received;
    }
    return true;
}

// A message's first byte travels alone, with the descriptor: one byte is never sent in part.
struct first_byte {
    struct msghdr header;
    struct iovec part;
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(int))];
};

static void first_byte_init(struct first_byte *first, struct control_message *message) {
    *first = (struct first_byte){
        .part = {message, 1},
        .header = {.msg_iov = &first->part,
                   .msg_iovlen = 1,
                   .msg_control = first->rights,
                   .msg_controllen = sizeof first->rights},
    };
}

bool control_send(int connection, struct control_message message, int descriptor, const void *bytes) {
    struct first_byte first;
    first_byte_init(&first, &message);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&first.header);
    *rights =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    if (descriptor < 0)
        first.header.msg_controllen = 0;
    return TEMP_FAILURE_RETRY(sendmsg(connection, &first.header, MSG_NOSIGNAL)) == 1 &&
           send_all(connection, (char *)&message + 1, sizeof message - 1) && send_all(connection, bytes, message.size);
}

bool control_receive(int connection, uint64_t size_limit, struct control_message *message, int *descriptor,
                     void **bytes) {
    struct first_byte first;
    first_byte_init(&first, message);
    *descriptor = -1;
    *bytes = NULL;
    if (TEMP_FAILURE_RETRY(recvmsg(connection, &first.header, MSG_CMSG_CLOEXEC)) != 1)
        return false;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&first.header);
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len >= CMSG_LEN(sizeof *descriptor))
        memcpy(descriptor, CMSG_DATA(rights), sizeof *descriptor);
    if (receive_all(connection, (char *)message + 1, sizeof *message - 1) && message->size <= size_limit) {
        *bytes = message->size ? malloc(message->size) : NULL;
        if (!message->size || (*bytes && receive_all(connection, *bytes, message->size)))
            return true;
    }
    free(*bytes);
    *bytes = NULL;
    if (*descriptor >= 0)
        close(*descriptor);
    return false;
}
