#include "host/guard/bounds.h"

#include "base/array.h"
#include "base/hash.h"
#include "host/guard/budget.h"
#include "runtime/channel.h"

enum { REMEMBERED_LAUNCHES = 256, PATIENCE_NANOSECONDS = 250000000 };
enum kernel_state { KERNEL_NEW, KERNEL_ASKED_ABOUT, KERNEL_WITHOUT_BOUNDS };

static struct answer {
    uint64_t launch; // its hash
    struct launch_bounds bounds;
} answers[REMEMBERED_LAUNCHES];
static ARRAY(uint8_t) states; // by kernel

// A kernel's first answer includes its analysis, and is paid for only once.
static bool ask(const struct launch_record *launch, uint8_t *state, struct launch_bounds *bounds) {
    uint64_t began = streamsan_now();
    const struct launch_bounds *answer = channel_ask_bounds(launch, began + PATIENCE_NANOSECONDS);
    if (!answer || *state != KERNEL_NEW)
        budget_charge_question(streamsan_now() - began);
    *state = answer && answer->verdict == BOUNDS_NEVER_KNOWN ? KERNEL_WITHOUT_BOUNDS : KERNEL_ASKED_ABOUT;
    if (answer)
        *bounds = *answer;
    return answer;
}

const struct launch_bounds *bounds_find(const struct launch_record *launch) {
    while (states.count <= launch->kernel)
        ARRAY_PUSH(states, KERNEL_NEW);
    uint8_t *state = &states.items[launch->kernel];
    if (*state == KERNEL_WITHOUT_BOUNDS)
        return NULL;
    uint64_t hash = hash_bytes(launch->kernel, RECORD_ITEMS(launch), launch->count);
    hash = hash_bytes(hash_bytes(hash, launch->grid, sizeof launch->grid), launch->block, sizeof launch->block);
    struct answer *answer = &answers[hash % REMEMBERED_LAUNCHES];
    if (answer->launch != hash && !(budget_allows_question() && ask(launch, state, &answer->bounds)))
        return NULL;
    answer->launch = hash;
    return answer->bounds.verdict == BOUNDS_KNOWN ? &answer->bounds : NULL;
}
