#include "runtime/channel.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "protocol/ring.h"
#include "protocol/variables.h"
#include "runtime/control.h"
#include "runtime/spin_lock.h"

enum { PAUSE_NANOSECONDS = 20000, PAUSES_PER_PING = 2000, USUAL_RECORD_MAX = 1 << 20 };
enum { PREFETCH_DISTANCE = 8 * CACHE_LINE };

static struct ring *ring, *first_ring; // the second is of the process that started CUDA
static bool is_child, has_asked;
static atomic_bool active;
static bool lockstep;
static struct control_address command;
static struct shim_listener *listeners;
static SHIM_THREAD_LOCAL bool emitting, speaking;

// Every record changes these, so they have one cache line, which comes with the lock and holds nothing else.
static struct {
    _Alignas(CACHE_LINE) struct spin_lock lock;
    uint64_t staged;         // bytes copied in
    uint64_t writable_until; // the last known end of the free space
    _Atomic uint64_t changes;
} writer;

static bool send_ring(int memory) {
    return streamsan_ask(&command, &(struct control_message){.service = SERVICE_RING}, memory, NULL, NULL);
}

static void close_in_child(void) {
    is_child = true;
    active = lockstep = has_asked = speaking = false;
    ring = NULL;
    listeners = NULL;
    writer.staged = writer.writable_until = 0;
    spin_unlock(&writer.lock);
}

static struct ring *hand_over_ring(int32_t parent) {
    // Growing a file past the limit would kill the process.
    struct rlimit file_size;
    bool allowed = getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur >= sizeof *ring;
    int memory = allowed ? memfd_create("streamsan", MFD_CLOEXEC) : -1;
    struct ring *made = ftruncate(memory, sizeof *ring) == 0
                            ? mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, memory, 0)
                            : MAP_FAILED;
    bool sent = made != MAP_FAILED;
    if (sent) {
        made->version = TRACE_VERSION;
        made->pid = getpid();
        made->parent = parent;
        if (!(sent = send_ring(memory)))
            munmap(made, sizeof *ring);
    }
    close(memory);
    return sent ? made : NULL;
}

bool channel_open(void) {
    if (!control_locate(SERVICE_RING, &command))
        return false;
    const char *stepping = getenv(LOCKSTEP_VARIABLE);
    lockstep = stepping;
    if (stepping && strcmp(stepping, "wait") == 0)
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    first_ring = ring = hand_over_ring(0);
    active = ring;
    if (active)
        pthread_atfork(NULL, NULL, close_in_child);
    else if (!send_ring(-1))
        control_notify(&command, NOTICE_UNREACHABLE);
    return active;
}

// Few children ever have anything to say, so their rings are made on demand.
bool channel_speak_for_parent(bool speaks) {
    if (!is_child || emitting)
        return false;
    int saved_errno = errno;
    spin_lock(&writer.lock);
    if (speaks && !has_asked && !first_ring->abandoned)
        ring = hand_over_ring(first_ring->pid);
    has_asked |= speaks;
    speaking = speaks && ring && !ring->abandoned;
    spin_unlock(&writer.lock);
    errno = saved_errno;
    return true;
}

_Atomic uint32_t *channel_definitions(void) {
    return &first_ring->definitions;
}

void channel_set_listeners(struct shim_listener *all) {
    listeners = all;
}

bool streamsan_active(void) {
    return atomic_load_explicit(&active, memory_order_relaxed) || speaking;
}

void streamsan_run_out_of_memory(void) {
    if (!is_child)
        ring->out_of_memory = true;
    active = false;
}

uint64_t streamsan_changes(void) {
    return atomic_load_explicit(&writer.changes, memory_order_acquire);
}

// Returns how far the command's counter has got: at least to `wanted`, unless the command is gone or the time is up.
// A thread cancelled here would keep the lock.
static uint64_t wait_until(uint64_t deadline, _Atomic uint64_t *counter, uint64_t wanted) {
    int cancellable;
    uint64_t reached;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    atomic_store_explicit(&ring->written, writer.staged, memory_order_release);
    for (unsigned pauses = 1; (reached = atomic_load_explicit(counter, memory_order_acquire)) < wanted &&
                              streamsan_active() && streamsan_now() < deadline;
         pauses++) {
        if (ring->abandoned || (pauses % PAUSES_PER_PING == 0 && control_command_is_gone(&command)))
            active = speaking = false;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
    }
    pthread_setcancelstate(cancellable, NULL);
    return reached;
}

static uint64_t wait_for_command(_Atomic uint64_t *counter, uint64_t wanted) {
    return wait_until(UINT64_MAX, counter, wanted);
}

static void stage(const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    while (size && streamsan_active()) {
        if (writer.staged == writer.writable_until)
            writer.writable_until =
                wait_for_command(&ring->read, writer.staged < RING_CAPACITY ? 0 : writer.staged - RING_CAPACITY + 1) +
                RING_CAPACITY;
        size_t offset = writer.staged % RING_CAPACITY, part = size;
        part = part < writer.writable_until - writer.staged ? part : writer.writable_until - writer.staged;
        part = part < RING_CAPACITY - offset ? part : RING_CAPACITY - offset;
        memcpy(ring->bytes + offset, next, part);
        writer.staged += part;
        next += part;
        size -= part;
    }
}

static void prefetch_ring(uint64_t from, size_t size) {
    for (size_t at = 0; at < size && at < PREFETCH_DISTANCE; at += CACHE_LINE)
        machine_prefetch_to_write(ring->bytes + (from + at) % RING_CAPACITY);
}

// Stores fetch their lines one after another, and the next lock waits for them all. Another thread may have this
// record's; those of later records are in no cache, as the ring is too large.
static void prefetch_for_record(uint64_t start, size_t size) {
    prefetch_ring(start, size + CACHE_LINE);
    machine_prefetch_to_write(&ring->written);
    prefetch_ring(start + PREFETCH_DISTANCE, size);
}

// Most records fit in one piece. The writer's line is then changed at once, before a waiting thread takes it away.
static void stage_record(const struct record *fixed, size_t fixed_size, const void *tail, size_t tail_size) {
    static const char padding[RECORD_ALIGNMENT];
    uint64_t start = writer.staged, end = start + fixed->size;
    size_t padding_size = fixed->size - fixed_size - tail_size;
    if (end <= writer.writable_until && start % RING_CAPACITY + fixed->size <= RING_CAPACITY && streamsan_active()) {
        writer.staged = end;
        prefetch_for_record(start, fixed->size);
        unsigned char *next = mempcpy(ring->bytes + start % RING_CAPACITY, fixed, fixed_size);
        if (tail_size)
            next = mempcpy(next, tail, tail_size);
        if (padding_size)
            memset(next, 0, padding_size);
    } else {
        stage(fixed, fixed_size);
        stage(tail, tail_size);
        stage(padding, padding_size);
        end = writer.staged;
    }
    atomic_store_explicit(&ring->written, end, memory_order_release);
}

static void tell_listeners(const struct record *whole) {
    for (struct shim_listener *listener = listeners; listener; listener = listener->next)
        if (listener->record)
            listener->record(whole);
}

// Listeners need a record in one piece. Returns false if there is no memory for that.
// A rare large one gets a mapping, since a signal handler cannot use malloc.
static bool join_for_listeners(const struct record *fixed, size_t fixed_size, const void *tail, size_t tail_size) {
    static _Alignas(RECORD_ALIGNMENT) unsigned char usual[USUAL_RECORD_MAX];
    if (!tail_size) {
        tell_listeners(fixed);
        return true;
    }
    void *joined = fixed->size <= sizeof usual
                       ? usual
                       : mmap(NULL, fixed->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (joined == MAP_FAILED)
        return false;
    memcpy(mempcpy(joined, fixed, fixed_size), tail, tail_size);
    tell_listeners(joined);
    if (joined != usual)
        munmap(joined, fixed->size);
    return true;
}

void streamsan_emit(struct record *fixed, size_t fixed_size, const void *tail, size_t tail_size) {
    // A signal handler that interrupts this thread's own emit must not wait for the lock.
    if (!streamsan_active() || emitting)
        return;
    int saved_errno = errno;
    fixed->size = (uint32_t)record_padded(fixed_size + tail_size);
    emitting = true;
    spin_lock(&writer.lock);
    if (record_is_change(fixed))
        atomic_store_explicit(&writer.changes, writer.changes + 1, memory_order_release);
    stage_record(fixed, fixed_size, tail, tail_size);
    bool withheld = listeners && record_is_heard(fixed) && !join_for_listeners(fixed, fixed_size, tail, tail_size);
    if (lockstep && record_has_call(fixed) && record_is_activity(fixed))
        wait_for_command(&ring->judged, writer.staged);
    spin_unlock(&writer.lock);
    emitting = false;
    if (withheld)
        streamsan_emit_text(RECORD_BLIND_SPOT, 0,
                            "CPU accesses were not watched for a very large call or graph: memory ran out");
    errno = saved_errno;
}

const struct launch_bounds *channel_ask_bounds(const struct launch_record *launch, uint64_t deadline) {
    struct bounds_query_record query = {{(uint32_t)record_padded(sizeof query + launch->count), RECORD_BOUNDS_QUERY, 0},
                                        .kernel = launch->kernel,
                                        .count = launch->count};
    memcpy(query.grid, launch->grid, sizeof query.grid);
    memcpy(query.block, launch->block, sizeof query.block);
    stage_record(&query.head, sizeof query, RECORD_ITEMS(launch), launch->count);
    return wait_until(deadline, &ring->answered, writer.staged) == writer.staged ? &ring->bounds : NULL;
}

void streamsan_emit_text(enum record_type type, uint32_t id, const char *text) {
    struct text_record record = {.head.type = type, .id = id};
    streamsan_emit(&record.head, sizeof record, text, strlen(text) + 1);
}
