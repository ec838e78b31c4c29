// Records are delivered in rounds. A round notes the time, its horizon, and then how far each ring has been written.
// Whatever was sent before the horizon is then in sight, so the rings' fronts are delivered by least time up to there.
// A ring that runs dry with more in sight stops all others until it is refilled: its next record may be the earliest.
#include "live/collector.h"

#include <string.h>

#include "live/control.h"
#include "live/pids.h"
#include "live/ring_reader.h"
#include "trace/schema.h"

enum { NO_CLIENT };

struct client {
    uint32_t id;
    pid_t pid;
    struct ring_reader reader;
    bool ending; // it ends once its reader reaches the limit
    uint32_t end_flags;
    bool after_exec; // its earlier image has yet to end
    bool is_guest;   // a forked child: it has its parent's id, and comes before it among the clients
    bool damage_told;
};

bool collector_open(struct collector *collector, bool every_stack, record_taker *take, void *self) {
    *collector = (struct collector){.take = take, .self = self};
    if (!control_open() || !arrivals_open(&collector->arrivals))
        return false;
    collector->enricher = enricher_create(every_stack, take, self);
    return true;
}

static void switch_to(struct collector *collector, uint32_t id) {
    if (collector->current == id)
        return;
    struct text_record change = {{sizeof change, RECORD_SWITCH, 0}, .id = id};
    collector->take(collector->self, &change.head);
    collector->current = id;
}

static void add_text(struct collector *collector, uint32_t id, enum record_type type, const char *text) {
    struct record *record = record_create(type, &(struct text_record){0}, text, strlen(text) + 1);
    switch_to(collector, id);
    collector->take(collector->self, record);
    free(record);
}

void collector_add_text(struct collector *collector, enum record_type type, const char *text) {
    add_text(collector, NO_CLIENT, type, text);
}

static void deliver(struct collector *collector, const struct client *client, const struct record *record) {
    switch_to(collector, client->id);
    enricher_take(collector->enricher, client->id, record);
}

// A process that still runs could write for ever, so its limit moves no more.
static void begin_ending(struct collector *collector, const struct client *leaving, uint32_t flags) {
    ARRAY_EACH (client, collector->clients) {
        if (client->ending || (client != leaving && (leaving->is_guest || client->id != leaving->id)))
            continue;
        ring_reader_look(&client->reader);
        client->ending = true;
        client->end_flags = flags;
    }
}

static bool has_guest(const struct collector *collector, const struct client *host) {
    for (const struct client *client = collector->clients.items; client < host && !host->is_guest; client++)
        if (client->id == host->id)
            return true;
    return false;
}

static void end_client(struct collector *collector, struct client *client) {
    struct end_record end = {{sizeof end, RECORD_PROCESS_END, 0}, .flags = client->end_flags};
    pid_t pid = client->pid;
    if (!client->is_guest)
        deliver(collector, client, &end.head);
    ring_let_go(client->reader.ring);
    splitter_free(&client->reader.splitter);
    const struct client *last = collector->clients.items + --collector->clients.count;
    memmove(client, client + 1, (size_t)(last - client) * sizeof *client);
    while (client < last && client->pid != pid)
        client++;
    if (client < last)
        client->after_exec = false;
}

static void welcome_guest(struct collector *collector, const struct arrival *arrival) {
    ARRAY_EACH (host, collector->clients) {
        if (host->reader.ring->pid == arrival->ring->parent && !host->is_guest && !host->ending) {
            struct client guest = {.id = host->id, .pid = arrival->pid, .reader.ring = arrival->ring, .is_guest = true};
            ARRAY_INSERT(collector->clients, 0, guest);
            return;
        }
    }
    ring_let_go(arrival->ring);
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
    if (arrival->ring->parent) {
        welcome_guest(collector, arrival);
        return;
    }
    struct client fresh = {.id = ++collector->client_count, .pid = arrival->pid, .reader.ring = arrival->ring};
    ARRAY_EACH (client, collector->clients)
        if (client->pid == fresh.pid) {
            begin_ending(collector, client, 0);
            fresh.after_exec = true;
        }
    ARRAY_PUSH(collector->clients, fresh);
}

static bool welcome_all(struct collector *collector) {
    arrival_list arrivals = arrivals_take(&collector->arrivals);
    bool any = arrivals.count;
    ARRAY_EACH (arrival, arrivals)
        welcome(collector, arrival);
    ARRAY_FREE(arrivals);
    return any;
}

// Returns the horizon. One process alone needs none: if nobody came while we looked, a newcomer's records are later.
static uint64_t begin_round(struct collector *collector) {
    uint64_t horizon = nanoseconds_now();
    welcome_all(collector);
    do {
        ARRAY_EACH (client, collector->clients)
            if (!client->ending)
                ring_reader_look(&client->reader);
    } while (collector->clients.count == 1 && welcome_all(collector));
    return collector->clients.count == 1 ? UINT64_MAX : horizon;
}

static void refill_empty(struct collector *collector) {
    ARRAY_EACH (client, collector->clients)
        if (!client->reader.front && ring_reader_has_backlog(&client->reader))
            collector->bytes_read += ring_reader_refill(&client->reader);
}

// Deals with a client that has no front and no backlog. Returns whether it has ended.
static bool settle(struct collector *collector, struct client *client) {
    if (client->reader.splitter.damaged && !client->damage_told) {
        client->damage_told = true;
        client->reader.ring->abandoned = true;
        add_text(collector, client->id, RECORD_PROBLEM,
                 "a process overwrote its trace buffer, so its later calls are lost");
    }
    if (!client->ending || has_guest(collector, client))
        return false;
    if (client->reader.ring->out_of_memory) {
        add_text(collector, client->id, RECORD_PROBLEM, "a process ran out of memory, and went on untraced");
    }
    end_client(collector, client);
    return true;
}

struct turn {
    struct client *client; // NULL if none may go
    uint64_t until;        // the time of the next in line
    bool needs_refill;
};

static struct turn next_turn(struct collector *collector, uint64_t horizon) {
    struct turn turn = {.until = UINT64_MAX};
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < collector->clients.count; i++) {
        struct client *client = &collector->clients.items[i];
        if (client->after_exec)
            continue;
        if (!client->reader.front) {
            if (ring_reader_has_backlog(&client->reader))
                return (struct turn){.needs_refill = true};
            i -= settle(collector, client);
            continue;
        }
        uint64_t time = ring_reader_time(&client->reader);
        if (time > horizon && !client->ending)
            continue;
        if (time < earliest) {
            turn = (struct turn){client, .until = earliest};
            earliest = time;
        } else if (time < turn.until) {
            turn.until = time;
        }
    }
    if (turn.client && !turn.client->ending && horizon < turn.until)
        turn.until = horizon;
    return turn;
}

// Returns whether more could be delivered after a refill.
static bool deliver_in_order(struct collector *collector, uint64_t horizon) {
    struct turn turn;
    while ((turn = next_turn(collector, horizon)).client) {
        struct ring_reader *reader = &turn.client->reader;
        do {
            if (reader->front->type == RECORD_BOUNDS_QUERY)
                ring_reader_answer(reader, enricher_bounds(collector->enricher, turn.client->id,
                                                           (const struct bounds_query_record *)reader->front));
            else if (reader->front->type >= RECORD_MODULE)
                deliver(collector, turn.client, reader->front);
            collector->bytes_delivered += reader->front->size;
            ring_reader_advance(reader);
        } while (reader->front && ring_reader_time(reader) <= turn.until);
    }
    return turn.needs_refill;
}

size_t collector_read(struct collector *collector) {
    uint64_t horizon = begin_round(collector);
    do
        refill_empty(collector);
    while (deliver_in_order(collector, horizon) && collector->bytes_read < RING_PORTION);
    size_t size =
        collector->bytes_read > collector->bytes_delivered ? collector->bytes_read : collector->bytes_delivered;
    collector->bytes_read = collector->bytes_delivered = 0;
    return size;
}

static bool any_is_ending(const struct collector *collector) {
    ARRAY_EACH (client, collector->clients)
        if (client->ending)
            return true;
    return false;
}

// The round's limits stand, so this reads no more than a ring's worth from each.
static void finish_ending(struct collector *collector, uint64_t horizon) {
    do
        refill_empty(collector);
    while (deliver_in_order(collector, horizon) && any_is_ending(collector));
}

void collector_acknowledge(struct collector *collector) {
    ARRAY_EACH (client, collector->clients)
        ring_reader_acknowledge(&client->reader);
}

pid_t collector_pid_of(const struct collector *collector, pid_t own) {
    ARRAY_EACH (client, collector->clients)
        if (client->reader.ring->pid == own)
            return client->pid;
    return 0;
}

void collector_end_exited(struct collector *collector) {
    welcome_all(collector);
    ARRAY_EACH (client, collector->clients)
        if (pid_has_ended(client->pid))
            begin_ending(collector, client, 0);
    if (any_is_ending(collector))
        finish_ending(collector, begin_round(collector));
}

void collector_end_all(struct collector *collector, uint32_t flags) {
    welcome_all(collector);
    ARRAY_EACH (client, collector->clients)
        begin_ending(collector, client, flags);
    finish_ending(collector, UINT64_MAX);
}

void collector_close(struct collector *collector) {
    control_close();
    arrivals_close(&collector->arrivals);
    ARRAY_FREE(collector->clients);
    enricher_free(collector->enricher);
}
