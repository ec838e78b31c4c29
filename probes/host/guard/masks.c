#include "host/guard/masks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/machine.h"
#include "host/guard/loans.h"
#include "protocol/control.h"
#include "protocol/variables.h"
#include "runtime/interpose.h"

static bool wanted;
static SHIM_THREAD_LOCAL struct apparent_mask apparent;

signal_bits masks_get(const sigset_t *set) {
    signal_bits bits;
    memcpy(&bits, set, sizeof bits);
    return bits;
}

void masks_put(sigset_t *set, signal_bits bits) {
    memcpy(set, &bits, sizeof bits);
}

static signal_bits change_real(uintptr_t how, signal_bits mask) {
    signal_bits previous = 0;
    SYSTEM_CALL(rt_sigprocmask, how, (uintptr_t)&mask, (uintptr_t)&previous, sizeof mask);
    return previous;
}

signal_bits masks_set_real(signal_bits mask) {
    return change_real(SIG_SETMASK, mask);
}

struct apparent_mask *masks_apparent(void) {
    return &apparent;
}

void masks_adopt_thread(void) {
    static SHIM_THREAD_LOCAL bool adopted;
    if (!adopted)
        apparent.blocked |= change_real(SIG_UNBLOCK, GUARD_SIGNALS) & GUARD_SIGNALS;
    adopted = true;
}

// Another library's constructor may block signals and start a thread before ours runs, and a sanitizer's may run
// before there is an environment.
__attribute__((constructor)) static void read_setting(void) {
    static bool known;
    if (known || !environ)
        return;
    const char *choice = getenv(HOST_GUARD_VARIABLE);
    wanted = control_locate(SERVICE_RING, &(struct control_address){0}) && !(choice && strcmp(choice, "0") == 0);
    known = true;
    if (wanted)
        masks_adopt_thread();
}

bool guard_is_wanted(void) {
    read_setting();
    return wanted;
}

static const sigset_t *without_ours(const sigset_t *set, sigset_t *copy) {
    if (!set || !guard_is_wanted())
        return set;
    sigemptyset(copy);
    masks_put(copy, masks_get(set) & ~GUARD_SIGNALS);
    return copy;
}

static int change_mask(int (*next)(int, const sigset_t *, sigset_t *), int how, const sigset_t *set, sigset_t *old) {
    if (!guard_is_wanted())
        return next(how, set, old);
    sigset_t copy;
    signal_bits before = apparent.blocked, named = set ? masks_get(set) & GUARD_SIGNALS : 0;
    int failure = next(how, how == SIG_UNBLOCK ? set : without_ours(set, &copy), old);
    if (failure)
        return failure;
    if (old)
        masks_put(old, masks_get(old) | before);
    if (set)
        apparent = (struct apparent_mask){.blocked = how == SIG_BLOCK     ? before | named
                                                     : how == SIG_UNBLOCK ? before & ~named
                                                                          : named};
    return 0;
}

#define CHANGES_MASK(name)                                           \
    HOOK(int, name, (int how, const sigset_t *set, sigset_t *old)) { \
        return change_mask(next_##name(), how, set, old);            \
    }

CHANGES_MASK(sigprocmask)
CHANGES_MASK(pthread_sigmask)

// These set a mask under which a new thread or a handler that ends the wait will run.
#define LENDS_MASK(name, count, mask_at)                                                        \
    HOOK(int, name, WORDS) {                                                                    \
        uintptr_t words[] = {a, b, c, d, e, f};                                                 \
        struct loan loan = {.call = #name};                                                     \
        sigset_t copy;                                                                          \
        words[mask_at] = (uintptr_t)without_ours((const sigset_t *)words[mask_at], &copy);      \
        loan_open_arguments(&loan, words, count);                                               \
        int result = next_##name()(words[0], words[1], words[2], words[3], words[4], words[5]); \
        loan_end(&loan);                                                                        \
        return result;                                                                          \
    }
#define ENDS_WITH_MASK(name, count) LENDS_MASK(name, count, (count)-1)

ENDS_WITH_MASK(sigsuspend, 1)
ENDS_WITH_MASK(__sigsuspend, 1)
ENDS_WITH_MASK(pthread_attr_setsigmask_np, 2)
ENDS_WITH_MASK(ppoll, 4)
ENDS_WITH_MASK(pselect, 6)
ENDS_WITH_MASK(epoll_pwait, 5)
ENDS_WITH_MASK(epoll_pwait2, 5)
LENDS_MASK(__ppoll_chk, 4, 3)
