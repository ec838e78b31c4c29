#include "guard/gaps.h"

#include <stdatomic.h>

#include "shim/shim.h"

static const char *const texts[GAP_LIMIT] = {
    [GAP_UNAVAILABLE] = "CPU accesses were not watched: page faults cannot be caught in this process",
    [GAP_DEBUGGER] = "CPU accesses were not watched: a debugger is attached",
    [GAP_HANDLER_REPLACED] = "CPU accesses were no longer watched after the fault handler was replaced",
    [GAP_SHARED_PAGES] =
        "CPU accesses were not watched where registered memory shares a page, is on a stack or is read-only",
    [GAP_NO_KEYS] = "CPU accesses to managed memory were not watched: the system has no protection keys",
    [GAP_REFUSED] = "CPU accesses were not watched on pages that the system refused to protect",
    [GAP_TOO_MANY] = "CPU accesses were not watched on some buffers: too many were in use at once",
    [GAP_SAMPLED] = "CPU accesses were watched on only some pages of a large buffer that a hot loop reuses",
    [GAP_STEP_BUDGET] = "CPU accesses were no longer watched on busy pages that queued work may use",
    [GAP_LOCK_WORD] = "CPU accesses were no longer watched on a page that holds a lock or an atomic variable",
    [GAP_BATCH_SOURCE] = "CPU accesses were not watched on a pageable source that a batch copy reads late",
};

static _Atomic uint32_t unsent[GAP_LIMIT];
static _Atomic bool any_unsent; // this is asked after every driver call

void gaps_count(enum gap gap) {
    unsent[gap]++;
    any_unsent = true;
}

__attribute__((destructor)) void gaps_send(void) {
    if (!any_unsent)
        return;
    any_unsent = false;
    for (enum gap gap = 0; gap < GAP_LIMIT; gap++)
        for (uint32_t count = unsent[gap] ? atomic_exchange(&unsent[gap], 0) : 0; count; count--)
            streamsan_emit_text(RECORD_BLIND_SPOT, 0, texts[gap]);
}
