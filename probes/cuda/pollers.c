#include "cuda/pollers.h"

#include <fnmatch.h>
#include <pthread.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "cuda/closed.h"
#include "protocol/pollers.h"

enum { REMEMBERED_STACKS = 64, THREAD_NAME_MAX = 16 };

static bool has_row(void) {
    struct loaded_object caller;
    char thread[THREAD_NAME_MAX] = "";
    const char *module = closed_find_caller(&caller) == CALLER_FOUND ? path_basename(caller.path) : "";
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    for (const struct incidental_poller *row = incidental_pollers;
         row < incidental_pollers + COUNT_OF(incidental_pollers); row++)
        if ((row->guard_knows_module && fnmatch(row->module, module, 0) == 0) ||
            (row->thread && strcmp(row->thread, thread) == 0))
            return true;
    return false;
}

bool poll_may_be_incidental(uint32_t stack) {
    static __thread struct answer {
        uint32_t stack;
        bool has_row;
    } answers[REMEMBERED_STACKS];
    struct answer *answer = &answers[stack % REMEMBERED_STACKS];
    if (answer->stack != stack)
        *answer = (struct answer){stack, has_row()};
    return answer->has_row;
}
