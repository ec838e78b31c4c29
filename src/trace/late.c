#include "trace/late.h"

#include <utlist.h>

#include "base/array.h"
#include "base/table.h"
#include "trace/measured.h"

struct held_record {
    struct record *record;
    ARRAY(struct record *) accesses;
    bool waits;
    struct launch_key {
        uint64_t thread, began;
    } key;
    UT_hash_handle hh;
    struct held_record *prev, *next;
};

static bool awaits_accesses(const struct record *record) {
    return (record->type == RECORD_LAUNCH || record->type == RECORD_GRAPH_LAUNCH) &&
           record_call(record)->flags & LAUNCH_ACCESSES_FOLLOW;
}

static void stop_waiting(struct late_queue *queue, struct held_record *held) {
    if (held->waits)
        HASH_DEL(queue->waiting, held);
    held->waits = false;
}

static struct record *keep(struct late_queue *queue, const struct record *record) {
    queue->bytes += record->size;
    return alloc_copy(record, record->size);
}

static void deliver(struct late_queue *queue, struct record *record) {
    queue->bytes -= record->size;
    queue->take(queue->self, record);
    free(record);
}

static void deliver_first(struct late_queue *queue) {
    struct held_record *first = queue->held;
    DL_DELETE(queue->held, first);
    stop_waiting(queue, first);
    ARRAY_EACH (accesses, first->accesses)
        deliver(queue, *accesses);
    deliver(queue, first->record);
    ARRAY_FREE(first->accesses);
    free(first);
}

static void attach(struct late_queue *queue, const struct accesses_record *accesses) {
    struct launch_key key = {accesses->call.thread, accesses->launch_began};
    struct held_record *launch = TABLE_FIND(queue->waiting, key);
    if (!launch)
        return;
    ARRAY_PUSH(launch->accesses, keep(queue, &accesses->head));
    if (!(accesses->call.flags & ACCESSES_MORE))
        stop_waiting(queue, launch);
}

static void hold(struct late_queue *queue, const struct record *record) {
    struct held_record *held = NEW(struct held_record);
    held->record = keep(queue, record);
    held->waits = awaits_accesses(record);
    DL_APPEND(queue->held, held);
    if (held->waits) {
        held->key = (struct launch_key){record_call(record)->thread, record_call(record)->began};
        TABLE_ADD(queue->waiting, key, held);
    }
}

void late_queue_add(struct late_queue *queue, const struct record *record) {
    if (record->type == RECORD_ACCESSES)
        attach(queue, (const struct accesses_record *)record);
    else if (queue->held || awaits_accesses(record))
        hold(queue, record);
    else
        queue->take(queue->self, record);
    while (queue->held && (!queue->held->waits || queue->bytes > LATE_BYTES_MAX))
        deliver_first(queue);
}

void late_queue_flush(struct late_queue *queue) {
    while (queue->held)
        deliver_first(queue);
}
