#include "live/arrivals.h"

#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/control.h"
#include "trace/records.h"

void ring_let_go(struct ring *ring) {
    ring->abandoned = true;
    munmap(ring, sizeof *ring);
}

static struct ring *map_ring(int memory) {
    struct stat status;
    struct ring *ring = fstat(memory, &status) == 0 && (size_t)status.st_size == sizeof *ring
                            ? mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0)
                            : MAP_FAILED;
    if (ring == MAP_FAILED)
        return NULL;
    if (ring->version == TRACE_VERSION)
        return ring;
    ring_let_go(ring);
    return NULL;
}

static bool receive_ring(void *self, const struct question *question, struct answer *empty) {
    (void)empty;
    struct arrivals *arrivals = self;
    struct arrival arrival = {map_ring(question->descriptor), question->peer, question->descriptor < 0};
    // The kernel's answer holds across pid namespaces, but some sandboxes give our own pid instead.
    if (arrival.ring && (arrival.pid <= 0 || arrival.pid == getpid()))
        arrival.pid = arrival.ring->pid;
    pthread_mutex_lock(&arrivals->lock);
    ARRAY_PUSH(arrivals->waiting, arrival);
    eventfd_write(arrivals->signal, 1);
    pthread_mutex_unlock(&arrivals->lock);
    return true;
}

bool arrivals_open(struct arrivals *arrivals) {
    *arrivals = (struct arrivals){.signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .lock = PTHREAD_MUTEX_INITIALIZER};
    if (arrivals->signal >= 0)
        control_offer(SERVICE_RING, receive_ring, arrivals);
    return arrivals->signal >= 0;
}

arrival_list arrivals_take(struct arrivals *arrivals) {
    pthread_mutex_lock(&arrivals->lock);
    arrival_list taken = arrivals->waiting;
    arrivals->waiting = (arrival_list){0};
    if (taken.count)
        eventfd_read(arrivals->signal, &(eventfd_t){0});
    pthread_mutex_unlock(&arrivals->lock);
    return taken;
}

void arrivals_close(struct arrivals *arrivals) {
    control_withdraw(SERVICE_RING);
    ARRAY_EACH (arrival, arrivals->waiting)
        if (arrival->ring)
            ring_let_go(arrival->ring);
    ARRAY_FREE(arrivals->waiting);
    close(arrivals->signal);
}
