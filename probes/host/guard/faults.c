// A fault opens its page and sets the trap flag. One instruction later the trap closes the page again, so the rest of
// the page stays watched. When the budget for such steps is spent, the watch gives way instead.
#include "host/guard/faults.h"

#include <errno.h>
#include <sys/mman.h>

#include "arch/machine.h"
#include "host/guard/blind_spots.h"
#include "host/guard/fitness.h"
#include "host/guard/handlers.h"
#include "host/guard/lock.h"
#include "host/guard/masks.h"
#include "host/guard/origin.h"
#include "host/guard/pages.h"
#include "runtime/shim.h"

enum {
    STEPS_AFTER_GIVING_WAY = 16,
    DRIVER_OPENING_BYTES = 256 << 10,
    PROVEN_CONFLICT_STEPS = 16, // what such an access costs its watch: little is left to find there
};

#define INSTRUCTION_SIGNALS \
    (GUARD_SIGNALS | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGSYS))

struct fault {
    uintptr_t pc, address;
    uint32_t thread;
    enum access_mode mode;
    bool conflicts, proven, is_news;
};

static SHIM_THREAD_LOCAL struct thread_role role;
static SHIM_THREAD_LOCAL struct {
    bool active;
    signal_bits mask; // to go back to
} step;
static SHIM_THREAD_LOCAL uint64_t relaxations_seen;
static SHIM_THREAD_LOCAL volatile uintptr_t trial_page;
static volatile bool trial_faulted, can_step, reports_writes;

struct thread_role *faults_role(void) {
    return &role;
}

// Other signals wait, since a handler could leave by longjmp with the page still open.
static void begin_step(ucontext_t *context, struct span page) {
    pages_open(page, (uintptr_t)&step);
    if (step.active && machine_is_stepping(context))
        return;
    step.active = true;
    step.mask = masks_get(&context->uc_sigmask);
    masks_put(&context->uc_sigmask, step.mask | ~INSTRUCTION_SIGNALS);
    machine_set_stepping(context, true);
}

static bool end_step(ucontext_t *context) {
    if (!step.active || !machine_is_stepping(context))
        return false;
    step.active = false;
    masks_put(&context->uc_sigmask, step.mask);
    machine_set_stepping(context, false);
    guard_lock();
    pages_close((uintptr_t)&step);
    guard_unlock();
    return true;
}

// Only the command knows which bytes a kernel touches, so it hears of each address. Of a copy's, it needs just one.
static void compare_with_watches(struct fault *fault) {
    struct region byte = region_of_range(fault->address, 1);
    for (size_t i = 0; i < pages_watch_count(); i++) {
        struct watch *watch = pages_watch(i);
        if (!watch_conflicts(watch, &byte, fault->mode))
            continue;
        fault->conflicts = true;
        budget_note_conflict();
        if (origin_reads_ahead(fault->pc, fault->address, fault->mode))
            return;
        fault->proven |= watch->use.exact;
        fault->is_news |= watch->last_pc != fault->pc || (!watch->use.exact && watch->last_address != fault->address);
        watch->last_pc = fault->pc;
        watch->last_address = fault->address;
    }
}

// Harmless traffic costs a watch only the pages that it is on.
static void give_way(struct watch *watch, const struct fault *fault) {
    if (fault->proven)
        pages_disarm(watch);
    else
        pages_give_up(watch, fault->address);
    watch->steps_left = STEPS_AFTER_GIVING_WAY;
}

// Threads with small buffers of their own get them from one page, and each then faults on the others' work.
static bool is_crowding(const struct fault *fault) {
    for (size_t i = 0; i < pages_watch_count() && !fault->conflicts; i++)
        if (watch_protects(pages_watch(i), fault->address) && pages_watch(i)->thread != fault->thread)
            return !budget_take_neighbours_step(fault->address);
    return false;
}

static void charge_watches(const struct fault *fault) {
    bool affordable = can_step && budget_take_step(), gave_way = false, crowds = is_crowding(fault);
    for (size_t i = 0; i < pages_watch_count(); i++) {
        struct watch *watch = pages_watch(i);
        if (!watch_protects(watch, fault->address))
            continue;
        watch->steps_left -= fault->proven ? PROVEN_CONFLICT_STEPS : 1;
        if (!affordable || watch->steps_left < 0 || (crowds && !watch->outlasts_crowd)) {
            give_way(watch, fault);
            gave_way = true;
        }
    }
    if (gave_way && !fault->proven)
        blind_spots_count(BLIND_STEP_BUDGET);
}

// The kernel reads a lock's word when a thread goes to sleep on it, and the C library aborts if that fails.
static void let_through(const struct fault *fault, ucontext_t *context, bool by_driver) {
    struct span page = span_of_bytes(page_of(fault->address), page_bytes());
    guard_lock();
    if (fault->mode == ACCESS_ATOMIC && origin_sleeps_unseen(fault->pc)) {
        pages_open(page, OWNER_LASTING);
        blind_spots_count(BLIND_LOCK_WORD);
    } else if (by_driver) {
        pages_open(span_of_bytes(page.start, DRIVER_OPENING_BYTES), OWNER_DRIVER);
    } else {
        charge_watches(fault);
        if (pages_level(fault->address) != LEVEL_OPEN)
            begin_step(context, page);
    }
    guard_unlock();
}

static void record_fault(const struct fault *fault, const struct origin *origin) {
    uint64_t now = streamsan_now();
    struct host_access_record record = {.head.type = RECORD_HOST_ACCESS,
                                        .call = {.began = now,
                                                 .ended = now,
                                                 .thread = streamsan_thread(),
                                                 .stack = streamsan_stack_of(origin->frames, origin->count),
                                                 .name = streamsan_name("CPU")},
                                        .region = region_of_range(fault->address, 1),
                                        .mode = fault->mode};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

// Another thread may have released the page since the fault. Then the access deserves a second try.
static bool may_be_stale(void) {
    uint64_t seen = relaxations_seen;
    relaxations_seen = protection_relaxations();
    return relaxations_seen != seen;
}

static bool take_fault(const siginfo_t *info, ucontext_t *context) {
    struct fault fault = {.pc = machine_pc(context), .address = (uintptr_t)info->si_addr};
    if (info->si_code <= 0 || !protection_ever_near(fault.address))
        return false;
    fault.thread = streamsan_thread(); // its first call passes through our own hooks, which take the lock
    bool by_driver = shim_in_driver() || role.listening || role.in_host_function;
    bool atomic = page_of(fault.pc) != page_of(fault.address) && machine_is_atomic(fault.pc);

    guard_lock();
    enum level level = pages_level(fault.address);
    bool stale = may_be_stale();
    // Where the system does not say, a fault shows a write if the page has been read-only since the previous try.
    bool tries_again = level == LEVEL_OPEN || (!reports_writes && level == LEVEL_READ_ONLY && stale);
    bool writes =
        reports_writes ? machine_fault_was_write(context) : level == LEVEL_READ_ONLY && info->si_code != SEGV_PKUERR;
    fault.mode = atomic ? ACCESS_ATOMIC : writes ? ACCESS_WRITE : ACCESS_READ;
    if (!tries_again && !by_driver)
        compare_with_watches(&fault);
    guard_unlock();
    if (tries_again)
        return stale;

    if (fault.is_news) {
        struct origin origin;
        shim_speak_for_parent(true);
        origin_find(context, &origin);
        by_driver = origin.in_driver;
        if (!by_driver)
            record_fault(&fault, &origin);
        shim_speak_for_parent(false);
    } else if (!fault.conflicts) {
        origin_note_harmless(fault.pc, fault.address);
    }
    let_through(&fault, context, by_driver);
    if (!role.listening)
        blind_spots_send();
    return true;
}

static bool take_trial(int number, const siginfo_t *info, ucontext_t *context) {
    if (number == SIGSEGV && (uintptr_t)info->si_addr != trial_page)
        return false;
    if (number == SIGSEGV) {
        trial_faulted = true;
        reports_writes = machine_fault_was_write(context);
        protection_set(span_of_bytes(trial_page, page_bytes()), (struct protection){LEVEL_OPEN, false});
    }
    can_step = number == SIGTRAP;
    machine_set_stepping(context, number == SIGSEGV);
    return true;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    int saved_errno = errno;
    struct apparent_mask apparent = *masks_apparent(); // the unwinder changes the mask
    bool ours = trial_page          ? take_trial(number, info, context)
                : number == SIGSEGV ? take_fault(info, context)
                                    : end_step(context);
    if (!ours)
        end_step(context);
    *masks_apparent() = apparent;
    errno = saved_errno;
    if (!ours)
        handlers_forward(number, info, context);
}

// Sandboxes and emulators may lack the trap flag.
static bool trial_succeeds(void) {
    char *page = mmap(NULL, page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return false;
    signal_bits mask = masks_set_real(~GUARD_SIGNALS);
    trial_page = (uintptr_t)page;
    *(volatile char *)page = 1;
    munmap(page, page_bytes());
    trial_page = 0;
    masks_set_real(mask);
    return trial_faulted;
}

static bool start_catching(void) {
    enum blind_spot obstacle = fitness_obstacle();
    if (obstacle == BLIND_LIMIT) {
        handlers_install(on_signal);
        if (handlers_in_place() && trial_succeeds())
            return true;
    }
    blind_spots_count(obstacle == BLIND_LIMIT ? BLIND_UNAVAILABLE : obstacle);
    return false;
}

bool faults_can_be_caught(void) {
    static bool started, able;
    if (!started) {
        started = true;
        able = start_catching();
    } else if (able && !handlers_in_place()) {
        able = false;
        blind_spots_count(BLIND_HANDLER_REPLACED);
    }
    return able;
}
