#include "host/guard/handlers.h"

#include <ucontext.h>
#include <unistd.h>

#include "host/guard/lock.h"
#include "host/guard/masks.h"
#include "runtime/interpose.h"

// Blocked in place of SIGSEGV while the target's handler runs, so that siglongjmp and sigreturn undo it as well.
// The kernel never sends it.
#define HANDLING_MARK SIGNAL_BIT(SIGSTKFLT)

static signal_handler *_Atomic our_handler;
static pid_t guarded_process;
static struct sigaction segv_action, trap_action; // the target's
static _Atomic signal_bits withheld[NSIG];        // from the mask of each of the target's other actions

typedef int action_setter(int number, const struct sigaction *action, struct sigaction *old);
static action_setter *real_sigaction(void);

static struct sigaction *target_action(int number) {
    return number == SIGSEGV ? &segv_action : &trap_action;
}

static bool is_shared(int number) {
    return (number == SIGSEGV || number == SIGTRAP) && our_handler;
}

// A handler for stack overflows needs its alternate stack, but other targets' stacks may be too small for us.
static void put_ours_in_front(int number) {
    const struct sigaction *target = target_action(number);
    struct sigaction ours = {.sa_sigaction = our_handler,
                             .sa_flags = SA_SIGINFO | (target->sa_flags & (SA_ONSTACK | SA_RESTART))};
    sigfillset(&ours.sa_mask);
    real_sigaction()(number, &ours, NULL);
}

void handlers_install(signal_handler *handler) {
    guard_lock();
    real_sigaction()(SIGSEGV, NULL, &segv_action);
    real_sigaction()(SIGTRAP, NULL, &trap_action);
    guarded_process = getpid();
    our_handler = handler;
    masks_put(&segv_action.sa_mask, masks_get(&segv_action.sa_mask) | withheld[SIGSEGV]);
    masks_put(&trap_action.sa_mask, masks_get(&trap_action.sa_mask) | withheld[SIGTRAP]);
    put_ours_in_front(SIGSEGV);
    put_ours_in_front(SIGTRAP);
    guard_unlock();
}

void handlers_keep_in_child(void) {
    guarded_process = getpid();
}

bool handlers_in_place(void) {
    struct sigaction segv, trap;
    return real_sigaction()(SIGSEGV, NULL, &segv) == 0 && segv.sa_sigaction == our_handler &&
           real_sigaction()(SIGTRAP, NULL, &trap) == 0 && trap.sa_sigaction == our_handler;
}

// Such a child has no guards, and after vfork it must not write to what its parent keeps on file.
static void exchange_in_child(int number, const struct sigaction *action, struct sigaction *old) {
    real_sigaction()(number, action, old);
    if (old && old->sa_sigaction == our_handler)
        *old = *target_action(number);
}

static void exchange_shared(int number, const struct sigaction *action, struct sigaction *old) {
    if (getpid() != guarded_process) {
        exchange_in_child(number, action, old);
        return;
    }
    struct sigaction next = action ? *action : (struct sigaction){0}, previous;
    guard_lock();
    previous = *target_action(number);
    if (action) {
        *target_action(number) = next;
        put_ours_in_front(number);
    }
    guard_unlock();
    if (old)
        *old = previous;
}

static int exchange_other(int number, const struct sigaction *action, struct sigaction *old) {
    struct sigaction copy;
    signal_bits before = withheld[number], named = 0;
    if (action) {
        copy = *action;
        named = masks_get(&copy.sa_mask) & GUARD_SIGNALS;
        masks_put(&copy.sa_mask, masks_get(&copy.sa_mask) & ~named);
    }
    if (real_sigaction()(number, action ? &copy : NULL, old) != 0)
        return -1;
    if (old)
        masks_put(&old->sa_mask, masks_get(&old->sa_mask) | before);
    if (action)
        withheld[number] = named;
    return 0;
}

HOOK(int, sigaction, (int number, const struct sigaction *action, struct sigaction *old)) {
    if (!guard_is_wanted() || number <= 0 || number >= NSIG)
        return next_sigaction()(number, action, old);
    if (!is_shared(number))
        return exchange_other(number, action, old);
    exchange_shared(number, action, old);
    return 0;
}

static action_setter *real_sigaction(void) {
    return next_sigaction();
}

#define SETS_HANDLER(name, flags)                                                         \
    HOOK(sighandler_t, name, (int number, sighandler_t handler)) {                        \
        if (!is_shared(number) || handler == SIG_ERR)                                     \
            return next_##name()(number, handler);                                        \
        struct sigaction action = {.sa_handler = handler, .sa_flags = (int)(flags)}, old; \
        exchange_shared(number, &action, &old);                                           \
        return old.sa_handler;                                                            \
    }

SETS_HANDLER(signal, SA_RESTART)
SETS_HANDLER(bsd_signal, SA_RESTART)
SETS_HANDLER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)

// A bad access is simply made again, so that the core dump describes it and not us.
static void die_of(int number, const siginfo_t *info) {
    real_sigaction()(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (number != SIGSEGV || (info->si_code != SEGV_MAPERR && info->si_code != SEGV_ACCERR))
        raise(number);
}

static struct sigaction take_action(int number) {
    guard_lock();
    struct sigaction action = *target_action(number);
    if (action.sa_flags & SA_RESETHAND)
        target_action(number)->sa_handler = SIG_DFL;
    guard_unlock();
    return action;
}

void handlers_forward(int number, siginfo_t *info, void *context) {
    struct sigaction action = take_action(number);
    struct apparent_mask *apparent = masks_apparent(), before = *apparent;
    signal_bits mask = masks_get(&((ucontext_t *)context)->uc_sigmask);
    bool sent = info->si_code <= 0, handler_crashed = before.handling & SIGNAL_BIT(number) && mask & HANDLING_MARK;
    if (action.sa_handler == SIG_IGN && sent)
        return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || handler_crashed) {
        die_of(number, info);
        return;
    }
    bool marks = !(action.sa_flags & SA_NODEFER) && !(mask & HANDLING_MARK);
    apparent->handling = marks ? SIGNAL_BIT(number) : 0;
    masks_set_real((mask | masks_get(&action.sa_mask) | (marks ? HANDLING_MARK : 0)) & ~GUARD_SIGNALS);
    // Old handlers without SA_SIGINFO rely on the kernel passing all three arguments anyway.
    action.sa_sigaction(number, info, context);
    *apparent = before;
}
