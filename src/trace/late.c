#include "trace/late.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/alloc.h"

enum { HELD_BYTES_MAX = 64 << 20 };

struct held_record {
    struct record *record;
    struct record *accesses;
    struct held_record *prev, *next;
};

static bool awaits_accesses(const struct record *record) {
    return record->type == RECORD_LAUNCH && record_call(record)->flags & LAUNCH_ACCESSES_FOLLOW;
}

static void deliver_first(struct late_queue *queue) {
    struct held_record *first = queue->held;
    DL_DELETE(queue->held, first);
    queue->bytes -= first->record->size;
    if (first->accesses)
        queue->take(queue->self, first->accesses);
    queue->take(queue->self, first->record);
    free(first->accesses);
    free(first->record);
    free(first);
}

static void attach(struct late_queue *queue, const struct accesses_record *accesses) {
    struct held_record *held;
    DL_FOREACH (queue->held, held) {
        if (awaits_accesses(held->record) && !held->accesses &&
            record_call(held->record)->began == accesses->launch_began &&
            record_call(held->record)->thread == accesses->call.thread) {
            held->accesses = alloc_copy(accesses, accesses->head.size);
            return;
        }
    }
}

void late_queue_add(struct late_queue *queue, const struct record *record) {
    if (record->type == RECORD_ACCESSES) {
        attach(queue, (const struct accesses_record *)record);
    } else if (queue->held || awaits_accesses(record)) {
        struct held_record *held = NEW(struct held_record);
        held->record = alloc_copy(record, record->size);
        queue->bytes += record->size;
        DL_APPEND(queue->held, held);
    } else {
        queue->take(queue->self, record);
    }
    while (queue->held &&
           (!awaits_accesses(queue->held->record) || queue->held->accesses || queue->bytes > HELD_BYTES_MAX))
        deliver_first(queue);
}

void late_queue_flush(struct late_queue *queue) {
    while (queue->held)
        deliver_first(queue);
}
