#include "live/provoke/server.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include "protocol/ring.h"
#include "protocol/variables.h"
#include "trace/script_frames.h"

enum { PATIENCE_SECONDS = 2 }; // with a process that was stopped in the middle of its question

static bool receive(int connection, void *bytes, size_t size) {
    return TEMP_FAILURE_RETRY(recv(connection, bytes, size, MSG_WAITALL)) == (ssize_t)size;
}

// Other modules stay unopened: a framework's symbols take seconds to read.
static enum provoke_action judge_stack(struct server *server, int connection, uint32_t frames) {
    struct site_return stack[PROVOKE_FRAMES_MAX];
    size_t count = 0;
    for (uint32_t i = 0; i < frames && i < PROVOKE_FRAMES_MAX; i++) {
        struct provoke_frame frame;
        char path[PATH_MAX];
        if (!receive(connection, &frame, sizeof frame) || !frame.path_size || frame.path_size >= sizeof path ||
            !receive(connection, path, frame.path_size))
            return PROVOKE_NOTHING;
        path[frame.path_size] = '\0';
        if (strcmp(path, PYTHON_MODULE) == 0)
            stack[count++] = (struct site_return){NULL, frame.address};
        else if (site_has_module(&server->site, path))
            stack[count++] = (struct site_return){binary_open(&server->binaries, path, &frame.build_id), frame.address};
    }
    return site_matches(&server->site, stack, count) ? server->site.action : PROVOKE_NOTHING;
}

static bool peer_is_trusted(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == geteuid() || peer.uid == 0 || geteuid() == 0);
}

static void answer(struct server *server, int connection) {
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    struct provoke_question question;
    if (!peer_is_trusted(connection) || !receive(connection, &question, sizeof question))
        return;
    uint32_t reply = 0;
    if (question.topic == PROVOKE_ASK_SITE)
        reply = judge_stack(server, connection, question.value);
    else if (question.topic == PROVOKE_ASK_DELAY)
        reply = budget_grant(&server->budget, question.value);
    server->captured += question.topic == PROVOKE_TELL_CAPTURED;
    server->refused += question.topic == PROVOKE_TELL_REFUSED;
    send(connection, &reply, sizeof reply, MSG_NOSIGNAL);
}

// Closing the listener turns later questions away, so that no probe waits for good.
static void *serve(void *self) {
    struct server *server = self;
    struct pollfd sources[] = {{.fd = server->listener, .events = POLLIN}, {.fd = server->stop, .events = POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(sources, COUNT_OF(sources), -1)) > 0 && !sources[1].revents) {
        int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection < 0 && errno != ECONNABORTED)
            break;
        if (connection >= 0) {
            answer(server, connection);
            close(connection);
        }
    }
    close(server->listener);
    return NULL;
}

static bool listen_under_new_name(int listener) {
    uint64_t salt;
    if (getrandom(&salt, sizeof salt, 0) != sizeof salt)
        return false;
    char *name = alloc_format("streamsan-provoke-%016" PRIx64, salt);
    struct sockaddr_un address;
    socklen_t size = ring_socket_address(name, &address);
    bool listening = bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, SOMAXCONN) == 0 &&
                     setenv(PROVOKE_SOCKET_VARIABLE, name, true) == 0;
    free(name);
    return listening;
}

// Signals are the main thread's business.
bool server_start(struct server *server) {
    server->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    server->stop = eventfd(0, EFD_CLOEXEC);
    if (server->listener < 0 || server->stop < 0 || !listen_under_new_name(server->listener))
        return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&server->thread, NULL, serve, server);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return !error;
}

void server_stop(struct server *server) {
    eventfd_write(server->stop, 1);
    pthread_join(server->thread, NULL);
    close(server->stop);
    binaries_free(&server->binaries);
}
