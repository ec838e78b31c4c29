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
        void *process;
        uint64_t thread, began;
    } key;
    UT_hash_handle hh;
    struct held_record *prev, *next;
};

static void stop_waiting(struct late_queue *queue, struct held_record *held) {
    if (held->waits)
        HASH_DEL(queue->waiting, held);
    held->waits = false;
}

static struct record *keep(struct late_queue *queue, const struct record *record) {
    queue->bytes += record->size;
    return alloc_copy(record, record->size);
}

static void deliver(struct late_queue *queue, void *process, struct record *record) {
    queue->bytes -= record->size;
    queue->take(process, record);
    free(record);
}

static void release(struct late_queue *queue, struct held_record *held) {
    DL_DELETE(queue->held, held);
    stop_waiting(queue, held);
    ARRAY_EACH (accesses, held->accesses)
        deliver(queue, held->key.process, *accesses);
    deliver(queue, held->key.process, held->record);
    ARRAY_FREE(held->accesses);
    free(held);
}

static void attach(struct late_queue *queue, void *process, const struct accesses_record *accesses) {
    struct launch_key key = {process, accesses->call.thread, accesses->launch_began};
    struct held_record *launch = TABLE_FIND(queue->waiting, key);
    if (!launch)
        return;
    ARRAY_PUSH(launch->accesses, keep(queue, &accesses->head));
    if (!(accesses->call.flags & ACCESSES_MORE))
        stop_waiting(queue, launch);
}

static void hold(struct late_queue *queue, void *process, const struct record *record) {
    struct held_record *held = NEW(struct held_record);
    held->record = keep(queue, record);
    held->key.process = process;
    held->waits = record_awaits_accesses(record);
    DL_APPEND(queue->held, held);
    if (held->waits) {
        held->key = (struct launch_key){process, record_call(record)->thread, record_call(record)->began};
        TABLE_ADD(queue->waiting, key, held);
    }
}

static void release_ready(struct late_queue *queue) {
    while (queue->held && (!queue->held->waits || queue->bytes > LATE_BYTES_MAX))
        release(queue, queue->held);
}

void late_queue_hold(struct late_queue *queue, void *process, const struct record *record) {
    if (record->type == RECORD_ACCESSES)
        attach(queue, process, (const struct accesses_record *)record);
    else
        hold(queue, process, record);
    release_ready(queue);
}

void late_queue_flush(struct late_queue *queue, void *process) {
    struct held_record *held, *next;
    DL_FOREACH_SAFE (queue->held, held, next)
        if (held->key.process == process)
            release(queue, held);
    release_ready(queue);
}
