#include "host/guard/masks.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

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

static signal_bits change_real(long how, signal_bits mask) {
    signal_bits previous = 0;
    syscall(SYS_rt_sigprocmask, how, &mask, &previous, sizeof mask);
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

// These set a mask under which a new thread, or a handler that ends the wait, will run.
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` is a list
#define LENDS_MASK(name, parameters, arguments) \
    HOOK(int, name, parameters) {               \
        sigset_t copy;                          \
        set = without_ours(set, &copy);         \
        return next_##name() arguments;         \
    }
// NOLINTEND(bugprone-macro-parentheses)

LENDS_MASK(sigsuspend, (const sigset_t *set), (set))
LENDS_MASK(pthread_attr_setsigmask_np, (pthread_attr_t * attributes, const sigset_t *set), (attributes, set))
LENDS_MASK(ppoll, (void *files, nfds_t count, const void *limit, const sigset_t *set), (files, count, limit, set))
LENDS_MASK(pselect, (int count, void *in, void *out, void *odd, const void *limit, const sigset_t *set),
           (count, in, out, odd, limit, set))
LENDS_MASK(epoll_pwait, (int file, void *events, int count, int limit, const sigset_t *set),
           (file, events, count, limit, set))
