#include "live/control.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/array.h"
#include "base/threads.h"
#include "live/pids.h"

enum { ACCEPT_TRIES = 200, ACCEPT_PAUSE_MILLISECONDS = 10 };

static struct service {
    pthread_mutex_t lock;
    control_handler *handler;
    void *self;
} services[SERVICE_LIMIT] = {[0 ... SERVICE_LIMIT - 1] = {.lock = PTHREAD_MUTEX_INITIALIZER}};

static char name[32];
static unsigned offered;
static int listener, second_listener, held_socket, stop;
static pthread_t acceptor;
static atomic_int failure;
static atomic_bool refused_descendant;

struct connection {
    int socket;
    pid_t peer;
};

static ARRAY(int) open_sockets;
static bool closing;
static pthread_mutex_t sockets_lock = PTHREAD_MUTEX_INITIALIZER; // over those two
static pthread_cond_t socket_closed = PTHREAD_COND_INITIALIZER;

static bool handle(const struct question *question, struct answer *answer) {
    if (question->message.service >= SERVICE_LIMIT)
        return false;
    struct service *service = &services[question->message.service];
    pthread_mutex_lock(&service->lock);
    bool answered = service->handler && service->handler(service->self, question, answer);
    pthread_mutex_unlock(&service->lock);
    return answered;
}

// No lock is held while the peer is waited for.
static void converse(const struct connection *connection) {
    struct question question = {.peer = connection->peer};
    struct answer answer = {0};
    void *bytes;
    if (!control_receive(connection->socket, CONTROL_QUESTION_MAX, &question.message, &question.descriptor, &bytes))
        return;
    question.bytes = bytes;
    bool answered = handle(&question, &answer);
    if (question.descriptor >= 0)
        close(question.descriptor);
    if (answered)
        control_send(connection->socket, (struct control_message){.value = answer.value, .size = answer.bytes.length},
                     -1, answer.bytes.chars);
    free(answer.bytes.chars);
    free(bytes);
}

static void *serve(void *self) {
    struct connection connection = *(struct connection *)self;
    free(self);
    converse(&connection);
    pthread_mutex_lock(&sockets_lock);
    size_t index = 0;
    while (open_sockets.items[index] != connection.socket)
        index++;
    ARRAY_SWAP_OUT(open_sockets, index);
    close(connection.socket);
    pthread_cond_signal(&socket_closed);
    pthread_mutex_unlock(&sockets_lock);
    return NULL;
}

static void admit(int socket) {
    struct connection connection = {.socket = socket};
    pthread_mutex_lock(&sockets_lock);
    bool admitted = !closing && control_trusts_peer(socket, CONTROL_COMMAND, &connection.peer);
    if (admitted)
        ARRAY_PUSH(open_sockets, socket);
    pthread_mutex_unlock(&sockets_lock);
    if (!admitted) {
        if (connection.peer > 0 && pid_is_descendant(connection.peer))
            refused_descendant = true;
        close(socket);
        return;
    }
    pthread_t thread;
    struct connection *own = alloc_copy(&connection, sizeof connection);
    if (pthread_create(&thread, NULL, serve, own) == 0)
        pthread_detach(thread);
    else
        serve(own);
}

// Descriptors may run out for a moment. If that lasts, closing the listener keeps probes from waiting for good.
static void *accept_all(void *unused) {
    struct pollfd sources[] = {
        {.fd = stop, .events = POLLIN}, {.fd = listener, .events = POLLIN}, {.fd = second_listener, .events = POLLIN}};
    for (int failures = 0; !failure;) {
        if (poll(sources, COUNT_OF(sources), -1) > 0 && sources[0].revents)
            break;
        int socket = accept4(sources[2].revents ? second_listener : listener, NULL, NULL, SOCK_CLOEXEC);
        if (socket >= 0) {
            failures = 0;
            admit(socket);
        } else if (errno != EAGAIN && errno != ECONNABORTED) {
            failure = ++failures == ACCEPT_TRIES ? errno : 0;
            poll(NULL, 0, ACCEPT_PAUSE_MILLISECONDS);
        }
    }
    close(listener);
    close(second_listener);
    close(held_socket);
    return unused;
}

static bool listen_under_new_name(void) {
    uint64_t salt;
    if (getrandom(&salt, sizeof salt, 0) != sizeof salt)
        return false;
    int length = snprintf(name, sizeof name, "streamsan-%016" PRIx64, salt);
    struct control_address address = control_address_of(name, (size_t)length);
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return listener >= 0 && bind(listener, (struct sockaddr *)&address.socket, address.size) == 0 &&
           listen(listener, SOMAXCONN) == 0;
}

// Without it, only processes in another network namespace go untraced.
static void listen_on_held_socket(void) {
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    snprintf(path.sun_path, sizeof path.sun_path, P_tmpdir "/%s-held", name);
    held_socket = -1;
    second_listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(second_listener, (struct sockaddr *)&path, sizeof path) == 0) {
        held_socket = open(path.sun_path, O_PATH | O_CLOEXEC);
        unlink(path.sun_path);
    }
    if (listen(second_listener, SOMAXCONN) != 0) {
        close(second_listener);
        second_listener = -1;
    }
}

// Signals are the main thread's business.
bool control_open(void) {
    offered = 0;
    failure = 0;
    closing = false;
    refused_descendant = false;
    if (!listen_under_new_name() || (stop = eventfd(0, EFD_CLOEXEC)) < 0)
        return false;
    listen_on_held_socket();
    int error = thread_start_masked(&acceptor, accept_all, NULL);
    errno = error;
    return !error;
}

static void set_handler(struct service *service, control_handler *handler, void *self) {
    pthread_mutex_lock(&service->lock);
    service->handler = handler;
    service->self = self;
    pthread_mutex_unlock(&service->lock);
}

void control_offer(enum control_service service, control_handler *handler, void *self) {
    set_handler(&services[service], handler, self);
    offered |= 1U << service;
    control_publish(name, held_socket, offered);
}

void control_withdraw(enum control_service service) {
    set_handler(&services[service], NULL, NULL);
}

int control_failure(void) {
    return failure;
}

bool control_refused_descendant(void) {
    return refused_descendant;
}

void control_close(void) {
    pthread_mutex_lock(&sockets_lock);
    closing = true;
    ARRAY_EACH (socket, open_sockets)
        shutdown(*socket, SHUT_RDWR);
    while (open_sockets.count)
        pthread_cond_wait(&socket_closed, &sockets_lock);
    ARRAY_FREE(open_sockets);
    pthread_mutex_unlock(&sockets_lock);
    eventfd_write(stop, 1);
    pthread_join(acceptor, NULL);
    close(stop);
}
