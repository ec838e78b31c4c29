#include "host/codelets/patcher.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/text.h"
#include "host/codelets/codelet.h"
#include "host/codelets/detour.h"
#include "host/codelets/hooks.h"
#include "protocol/ring.h"
#include "protocol/variables.h"

#define C_LIBRARY "libc.so"

// Hooks themselves run on these, or within them; a broad pattern must not reach them.
static const char *const never_hooked[] = {
    "linux-vdso", "ld-linux", "libpthread.", "libdl.",    "libgcc_s.",     "libunwind.",
    "libasan.",   "libtsan.", "libcuda.so",  "libcupti.", "libstreamsan-",
};

struct visited {
    uint64_t identity;
    struct detour_mark mark;
};

static struct sockaddr_un address;
static socklen_t address_size; // 0 without --codelet
static ARRAY(struct visited) visited;

void patcher_init(void) {
    const char *name = getenv(PATCH_SOCKET_VARIABLE);
    if (!name)
        return;
    int saved_errno = errno;
    const char *problem = hooks_prepare();
    if (problem) {
        codelet_blind_spot("--codelet has no effect: %s", problem);
    } else {
        address_size = ring_socket_address(name, &address);
        codelet_prepare_for_forks();
    }
    errno = saved_errno;
}

// The answer is code that we will run, and anyone can bind the name once the command is gone.
static bool connect_to_command(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, address_size)) == 0 &&
           getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0);
}

static bool send_question(int connection, const char *path, enum patch_request request) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct ring_message message;
    ring_message_init(&message);
    message.byte = (char)request;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &file, sizeof file);
    bool sent = TEMP_FAILURE_RETRY(sendmsg(connection, &message.header, MSG_NOSIGNAL)) == 1;
    close(file);
    return sent;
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

static struct detour_mark ask_and_apply(const struct dl_phdr_info *object, enum patch_request request) {
    const char *path = object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe";
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    uint64_t count = 0;
    bool answered = connection >= 0 && connect_to_command(connection) && send_question(connection, path, request) &&
                    receive_all(connection, &count, sizeof count);
    struct patch *patches = answered ? calloc(count + 1, sizeof *patches) : NULL;
    struct detour_mark mark = {0};
    if (patches && receive_all(connection, patches, count * sizeof *patches))
        mark = detour_apply(object, request, patches, count);
    else
        codelet_blind_spot("--codelet could not search %s", path);
    free(patches);
    if (connection >= 0)
        close(connection);
    return mark;
}

static struct visited *visit_of(uint64_t identity) {
    ARRAY_EACH (visit, visited)
        if (visit->identity == identity)
            return visit;
    return NULL;
}

void patcher_consider(const struct dl_phdr_info *object) {
    if (!address_size)
        return;
    const char *file = path_basename(object->dlpi_name);
    for (size_t i = 0; i < COUNT_OF(never_hooked); i++)
        if (starts_with(file, never_hooked[i]))
            return;
    enum patch_request request = starts_with(file, C_LIBRARY) ? PATCH_LONG_JUMPS : PATCH_CODELETS;
    uint64_t identity = hash_string(object->dlpi_addr, object->dlpi_name);
    struct visited *visit = visit_of(identity);
    if (!visit)
        ARRAY_PUSH(visited, (struct visited){identity, ask_and_apply(object, request)});
    else if (detour_was_lost(object, &visit->mark))
        visit->mark = ask_and_apply(object, request);
}
