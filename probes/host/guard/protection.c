#include "host/guard/protection.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "arch/machine.h"
#include "host/guard/blind_spots.h"
#include "host/guard/budget.h"
#include "runtime/shim.h"

static int keys[] = {[LEVEL_OPEN] = 0, [LEVEL_READ_ONLY] = -1, [LEVEL_CLOSED] = -1};
static _Atomic uint64_t relaxations;
static _Atomic uintptr_t lowest = UINTPTR_MAX, highest;
static struct span relaxing;
static bool relaxing_keyed;

// Threads that already run are denied all access under a new key, so their reads of read-only pages fault as well.
bool protection_has_keys(void) {
    static bool asked;
    if (!asked) {
        asked = true;
        keys[LEVEL_CLOSED] = pkey_alloc(0, PKEY_DISABLE_ACCESS);
        keys[LEVEL_READ_ONLY] = pkey_alloc(0, PKEY_DISABLE_WRITE);
    }
    return keys[LEVEL_CLOSED] > 0 && keys[LEVEL_READ_ONLY] > 0;
}

// Direct system calls, since the library's mprotect leads to our own hook.
void protection_set(struct span pages, struct protection protection) {
    static const uintptr_t rights[] = {
        [LEVEL_OPEN] = PROT_READ | PROT_WRITE, [LEVEL_READ_ONLY] = PROT_READ, [LEVEL_CLOSED] = PROT_NONE};
    if (protection.level != LEVEL_CLOSED)
        relaxations++;
    if (pages.start < lowest)
        lowest = pages.start;
    if (pages.end > highest)
        highest = pages.end;
    size_t size = pages.end - pages.start;
    uint64_t began = streamsan_now();
    long failed = protection.keyed ? SYSTEM_CALL(pkey_mprotect, pages.start, size, rights[LEVEL_OPEN],
                                                 (uintptr_t)keys[protection.level])
                                   : SYSTEM_CALL(mprotect, pages.start, size, rights[protection.level]);
    budget_charge_protection(pages, streamsan_now() - began);
    if (failed && protection.level != LEVEL_OPEN)
        blind_spots_count(BLIND_REFUSED);
}

uint64_t protection_relaxations(void) {
    return relaxations;
}

bool protection_was_used(void) {
    return highest;
}

bool protection_ever_near(uintptr_t address) {
    return address >= lowest && address < highest;
}

void protection_note_relaxing(struct span pages, bool keyed) {
    relaxing = pages;
    relaxing_keyed = keyed;
    atomic_signal_fence(memory_order_seq_cst);
}

void protection_finish_in_child(void) {
    if (!span_is_empty(relaxing))
        protection_set(relaxing, (struct protection){LEVEL_OPEN, relaxing_keyed});
}
