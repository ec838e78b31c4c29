// The control channel, over which a probe asks the command for something. Its socket is abstract, so there is no file
// to clean up. Another network namespace cannot see that, and gets a second one: unlinked, but held open in /proc.
// Each connection carries one question and its answer; one that closes at once only asks whether the
// command is still there.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

// Each service's header says what its questions and answers hold.
enum control_service {
    SERVICE_RING,     // ring.h
    SERVICE_CODELETS, // patch.h
    SERVICE_PROVOKE,  // provoke.h
    SERVICE_LIMIT
};

enum { CONTROL_QUESTION_MAX = 2 << 20 };

// A question or an answer. `size` bytes follow it, and a question may carry a descriptor.
struct control_message {
    uint16_t service, topic; // of a question
    uint32_t value;
    uint64_t size;
};

struct control_address {
    struct sockaddr_un socket;
    socklen_t size;
    pid_t command;
    int held_socket; // the command's descriptor for the second socket, or -1
};

struct control_address control_address_of(const char *name, size_t length);
// Puts the two sockets and their services, a bit for each, in our environment.
void control_publish(const char *name, int held_socket, unsigned services);
// Reads them there. Returns false if no command offers the service.
bool control_locate(enum control_service service, struct control_address *address);

// What a process that cannot use the channel says by a signal. Any other process with the command's pid ignores it.
#define NOTICE_SIGNAL SIGURG
enum control_notice { NOTICE_UNREACHABLE = 0x53414e00, NOTICE_RIVAL, NOTICE_NESTED, NOTICE_LIMIT };
void control_notify(const struct control_address *address, enum control_notice notice);

// The command must be the probe's own user or root, and both ends check that: anyone can connect, and anyone can bind
// the name once the command is gone. A trace is for its user's eyes, and a patch is code that the probe will run.
enum control_end { CONTROL_COMMAND, CONTROL_PROBE };
bool control_trusts_peer(int connection, enum control_end own_end, pid_t *peer);

// These go on through signals, and raise no SIGPIPE. A descriptor of -1 is none.
bool control_send(int connection, struct control_message message, int descriptor, const void *bytes);
// On success the caller frees `bytes`, which is NULL if there are none, and closes `descriptor`.
bool control_receive(int connection, uint64_t size_limit, struct control_message *message, int *descriptor,
                     void **bytes);
