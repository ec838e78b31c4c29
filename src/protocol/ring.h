// The shared memory through which one process sends its records to the command, as a stream of bytes.
// The process makes it and passes it over the command's abstract socket, so there is no file to clean up,
// and the command keeps what was written whatever becomes of the process.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { RING_CAPACITY = 8 << 20, CACHE_LINE = 64 };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each counter has a cache line to itself
struct ring {
    uint32_t version;
    int32_t pid;
    atomic_bool abandoned; // the command reads no more
    _Alignas(CACHE_LINE) _Atomic uint64_t written;
    _Alignas(CACHE_LINE) _Atomic uint64_t read;
    _Atomic uint64_t judged;
    _Alignas(CACHE_LINE) unsigned char bytes[RING_CAPACITY];
};

// The one message of a connection: a byte that carries the ring's descriptor.
struct ring_message {
    struct msghdr header;
    struct iovec part;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static inline void ring_message_init(struct ring_message *message) {
    *message = (struct ring_message){
        .part = {&message->byte, 1},
        .header = {.msg_iov = &message->part,
                   .msg_iovlen = 1,
                   .msg_control = message->control,
                   .msg_controllen = sizeof message->control},
    };
}

static inline socklen_t ring_socket_address(const char *name, struct sockaddr_un *address) {
    size_t length = strlen(name) < sizeof address->sun_path ? strlen(name) : 0;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}
