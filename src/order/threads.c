// What each thread has learnt itself. It is kept only when threads are kept apart.
#include "order/state.h"

// Invariant: `practical` holds all that `guaranteed` does.
struct thread_knowledge {
    uint32_t thread;
    struct clock guaranteed, practical;
    UT_hash_handle hh;
};

// Who starts a thread is not seen, so a new one inherits from the first.
static struct thread_knowledge *knowledge_of(struct order_process *process, uint32_t thread) {
    struct thread_knowledge *knowledge = TABLE_FIND(process->threads, thread);
    if (!knowledge) {
        knowledge = NEW(struct thread_knowledge);
        knowledge->thread = thread;
        if (process->threads) {
            knowledge->guaranteed = clock_copy(&process->threads->guaranteed);
            knowledge->practical = clock_copy(&process->threads->practical);
        }
        TABLE_ADD(process->threads, thread, knowledge);
    }
    return knowledge;
}

const struct clock *order_thread_clock(struct order_process *process, uint32_t thread) {
    static const struct clock nothing;
    return process->order->threads_apart ? &knowledge_of(process, thread)->guaranteed : &nothing;
}

bool order_thread_knows(struct order_process *process, uint32_t thread, const struct timestamp *timestamp) {
    enum grade known = order_known(process->order, timestamp);
    if (!process->order->threads_apart || known == GRADE_SETTLED)
        return known >= GRADE_PRACTICAL;
    return clock_covers(&knowledge_of(process, thread)->practical, timestamp);
}

void thread_learns(struct order_process *process, const struct clock *clock, enum grade grade,
                   const struct witness *witness) {
    struct lanes *lanes = &process->order->lanes;
    if (grade == GRADE_NONE)
        return;
    if (process->order->threads_apart) {
        struct thread_knowledge *knowledge = knowledge_of(process, witness->call.thread);
        lanes_join(lanes, &knowledge->practical, clock);
        if (grade == GRADE_GUARANTEED)
            lanes_join(lanes, &knowledge->guaranteed, clock);
    } else if (grade == GRADE_GUARANTEED) {
        grade = GRADE_SETTLED;
    }
    lanes_learn(lanes, clock, grade, witness);
}

static void knowledge_free(struct thread_knowledge *knowledge) {
    clock_release(&knowledge->guaranteed);
    clock_release(&knowledge->practical);
    free(knowledge);
}

void threads_free(struct order_process *process) {
    TABLE_FREE(process->threads, knowledge_free);
}
