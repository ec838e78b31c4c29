#include "live/collector.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "live/control.h"
#include "trace/schema.h"

enum { PORTION = 256 << 10 };

struct client {
    uint32_t id;
    pid_t pid;
    struct ring *ring;
    struct splitter splitter;
};

bool collector_open(struct collector *collector, bool every_stack, record_taker *take, void *self) {
    *collector = (struct collector){.take = take, .self = self};
    if (!control_open() || !arrivals_open(&collector->arrivals))
        return false;
    collector->enricher = enricher_create(every_stack, take, self);
    return true;
}

void collector_add_text(struct collector *collector, enum record_type type, const char *text) {
    struct record *record = record_create(type, &(struct text_record){0}, text, strlen(text) + 1);
    collector->take(collector->self, record);
    free(record);
}

static void deliver(struct collector *collector, const struct client *client, const struct record *record) {
    if (collector->current != client->id) {
        struct text_record change = {{sizeof change, RECORD_SWITCH, 0}, .id = client->id};
        collector->take(collector->self, &change.head);
        collector->current = client->id;
    }
    enricher_take(collector->enricher, client->id, record);
}

static size_t read_portion(struct collector *collector, struct client *client) {
    struct ring *ring = client->ring;
    uint64_t read = atomic_load_explicit(&ring->read, memory_order_relaxed), offset = read % RING_CAPACITY;
    uint64_t size = atomic_load_explicit(&ring->written, memory_order_acquire) - read;
    size = size < PORTION ? size : PORTION;
    size = size < RING_CAPACITY - offset ? size : RING_CAPACITY - offset;
    if (!size || client->splitter.damaged)
        return 0;
    memcpy(splitter_room(&client->splitter, size), ring->bytes + offset, size);
    splitter_filled(&client->splitter, size);
    atomic_store_explicit(&ring->read, read + size, memory_order_release);
    for (const struct record *record; (record = splitter_next(&client->splitter));)
        if (record->type >= RECORD_MODULE)
            deliver(collector, client, record);
    if (client->splitter.damaged) {
        ring->abandoned = true;
        collector_add_text(collector, RECORD_PROBLEM,
                           "a process overwrote its trace buffer, so its later calls are lost");
    }
    return size;
}

// A process that still runs could write for ever, so no more than a ring's worth is read.
static void end_client(struct collector *collector, size_t index, uint32_t flags) {
    struct client *client = &collector->clients.items[index];
    for (int left = RING_CAPACITY / PORTION + 1; left && read_portion(collector, client);)
        left--;
    struct end_record end = {{sizeof end, RECORD_PROCESS_END, 0}, .flags = flags};
    deliver(collector, client, &end.head);
    ring_let_go(client->ring);
    splitter_free(&client->splitter);
    memmove(client, client + 1, (--collector->clients.count - index) * sizeof *client);
}

static void welcome(struct collector *collector, const struct arrival *arrival) {
    if (!arrival->ring) {
        collector->refused |= arrival->has_no_room;
        collector_add_text(collector, RECORD_PROBLEM,
                           arrival->has_no_room
                               ? "a process could not be traced: its limits on file size, open files or "
                                 "memory leave no room for an 8 MiB trace buffer"
                               : "a process could not be traced: its probe does not match this command");
        return;
    }
    for (size_t i = 0; i < collector->clients.count; i++)
        if (collector->clients.items[i].pid == arrival->pid) // it has exec'd
            end_client(collector, i, 0);
    ARRAY_PUSH(collector->clients,
               (struct client){.id = ++collector->client_count, .pid = arrival->pid, .ring = arrival->ring});
}

static void accept_all(struct collector *collector) {
    arrival_list arrivals = arrivals_take(&collector->arrivals);
    ARRAY_EACH (arrival, arrivals)
        welcome(collector, arrival);
    ARRAY_FREE(arrivals);
}

size_t collector_read(struct collector *collector) {
    size_t size = 0;
    accept_all(collector);
    ARRAY_EACH (client, collector->clients)
        size += read_portion(collector, client);
    return size;
}

void collector_acknowledge(struct collector *collector) {
    ARRAY_EACH (client, collector->clients)
        client->ring->judged = client->ring->read;
}

pid_t collector_pid_of(const struct collector *collector, pid_t own) {
    ARRAY_EACH (client, collector->clients)
        if (client->ring->pid == own)
            return client->pid;
    return 0;
}

void collector_end_exited(struct collector *collector) {
    accept_all(collector);
    for (size_t i = 0; i < collector->clients.count;) {
        if (kill(collector->clients.items[i].pid, 0) != 0 && errno == ESRCH)
            end_client(collector, i, 0);
        else
            i++;
    }
}

void collector_end_all(struct collector *collector, uint32_t flags) {
    accept_all(collector);
    while (collector->clients.count)
        end_client(collector, 0, flags);
}

void collector_close(struct collector *collector) {
    control_close();
    arrivals_close(&collector->arrivals);
    ARRAY_FREE(collector->clients);
    enricher_free(collector->enricher);
}
