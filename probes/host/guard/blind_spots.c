#include "host/guard/blind_spots.h"

#include <stdatomic.h>

#include "runtime/shim.h"

static const char *const texts[BLIND_LIMIT] = {
    [BLIND_UNAVAILABLE] = "CPU accesses were not watched: page faults cannot be caught in this process",
    [BLIND_DEBUGGER] = "CPU accesses were not watched: a debugger is attached",
    [BLIND_HANDLER_REPLACED] = "CPU accesses were no longer watched after the fault handler was replaced",
    [BLIND_SHARED_PAGES] =
        ("CPU accesses were not watched where registered memory shares a page, is on a stack or huge "
         "pages, or is read-only"),
    [BLIND_NO_KEYS] = "CPU accesses to managed memory were not watched: the system has no protection keys",
    [BLIND_REFUSED] = "CPU accesses were not watched on pages that the system refused to protect",
    [BLIND_TOO_MANY] = "CPU accesses were not watched on some buffers: too many were in use at once",
    [BLIND_SAMPLED] = "CPU accesses were watched on only some pages of a large buffer that a hot loop reuses",
    [BLIND_BRIEF_USES] = "CPU accesses were watched in only some turns of a hot loop that waits for its work at once",
    [BLIND_STEP_BUDGET] = "CPU accesses were no longer watched on busy pages that queued work may use",
    [BLIND_LOCK_WORD] = "CPU accesses were no longer watched on a page that holds a lock or an atomic variable",
    [BLIND_BATCH_SOURCE] = "CPU accesses were not watched on a pageable source that a batch copy reads late",
    [BLIND_ALL_LENT] = "CPU accesses were not watched once the kernel could reach any memory, as by io_uring or AIO",
    [BLIND_NOT_PRELOADED] = "CPU accesses were not watched: a launcher took streamsan's library out of LD_PRELOAD",
};

static _Atomic uint32_t unsent[BLIND_LIMIT];
static _Atomic bool any_unsent; // this is asked after every driver call

void blind_spots_count(enum blind_spot spot) {
    unsent[spot]++;
    any_unsent = true;
}

__attribute__((destructor)) void blind_spots_send(void) {
    if (!any_unsent)
        return;
    any_unsent = false;
    for (enum blind_spot spot = 0; spot < BLIND_LIMIT; spot++)
        for (uint32_t count = unsent[spot] ? atomic_exchange(&unsent[spot], 0) : 0; count; count--)
            streamsan_emit_text(RECORD_BLIND_SPOT, 0, texts[spot]);
}
