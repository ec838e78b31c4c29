// Keeps a frame for each running codelet, which holds its true return address. arch/trampoline.h has the design.
#include "host/codelets/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "arch/trampoline.h"
#include "host/codelets/codelet.h"

enum { FRAME_LIMIT = 1 << 16 };

struct frame {
    struct true_return caller; // first, since the anchor register points at it
    atomic_bool taken;
    void **slot; // where the return address was
    struct frame *outer;
    struct codelet codelet;
};

static struct frame *frames;
static void *resume_unwinding;
static pthread_key_t thread_end;
static SHIM_THREAD_LOCAL struct frame *innermost;
// Frames that were jumped out of. Coroutines jump back in, so one is reused only once its stack slot is.
static SHIM_THREAD_LOCAL struct frame *abandoned;
static SHIM_THREAD_LOCAL size_t search_from;
static SHIM_THREAD_LOCAL struct _Unwind_Exception *passing_exception;

static struct frame *reclaim_abandoned(void **slot) {
    for (struct frame **link = &abandoned, *frame; (frame = *link); link = &frame->outer)
        if (frame->slot == slot) {
            *link = frame->outer;
            return frame;
        }
    return NULL;
}

static struct frame *take_frame(void **slot) {
    struct frame *frame = reclaim_abandoned(slot);
    for (size_t tried = 0; !frame && tried < FRAME_LIMIT; tried++) {
        if (!frames[search_from].taken && !atomic_exchange(&frames[search_from].taken, true))
            frame = &frames[search_from];
        else
            search_from = (search_from + 1) % FRAME_LIMIT;
    }
    return frame;
}

static struct frame *leave_innermost(void) {
    struct frame *frame = innermost;
    codelet_leave(&frame->codelet);
    innermost = frame->outer;
    return frame;
}

static void abandon_innermost(void) {
    struct frame *frame = leave_innermost();
    frame->outer = abandoned;
    abandoned = frame;
}

// pthread_exit stops unwinding just short of a thread's outermost function.
static void abandon_all(void *unused) {
    (void)unused;
    codelet_busy = true;
    while (innermost)
        abandon_innermost();
    codelet_busy = false;
}

const char *hooks_prepare(void) {
    const char *obstacle = trampoline_obstacle();
    if (obstacle)
        return obstacle;
    if (pthread_key_create(&thread_end, abandon_all) != 0)
        return "no thread key is left";
    frames = mmap(NULL, FRAME_LIMIT * sizeof *frames, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return frames == MAP_FAILED ? "out of memory" : NULL;
}

static void enter(const struct hook *hook, struct registers *registers) {
    void **slot = &registers->return_address;
    // A tail call from a codelet ends when that codelet does, and is checked as a part of it.
    if (*slot == (void *)hooks_return)
        return;
    if (innermost && innermost->slot == slot)
        abandon_innermost();
    struct frame *frame = take_frame(slot);
    if (!frame) {
        CODELET_BLIND_SPOT_ONCE("over %d codelets were running at once: the further ones are not checked", FRAME_LIMIT);
        return;
    }
    frame->caller = (struct true_return){*slot, registers->anchor};
    frame->slot = slot;
    frame->outer = innermost;
    frame->codelet = (struct codelet){.function = hook->function, .return_address = *slot, .name = hook->name};
    innermost = frame;
    pthread_setspecific(thread_end, frame);
    codelet_enter(&frame->codelet);
    registers->anchor = frame;
    *slot = (void *)hooks_return;
}

void hooks_entered(struct registers *registers) {
    const struct hook *hook = registers->link;
    registers->link = hook->resume;
    if (codelet_busy)
        return;
    codelet_busy = true;
    int saved_errno = errno;
    if (hook->purpose == PATCH_CODELETS)
        enter(hook, registers);
    else
        while (innermost && (uintptr_t)innermost->slot < jump_buffer_stack_pointer(registers->first_argument))
            abandon_innermost();
    errno = saved_errno;
    codelet_busy = false;
}

static void leave(struct frame *frame) {
    const struct frame *open = innermost;
    while (open && open != frame)
        open = open->outer;
    if (!open || innermost != frame)
        CODELET_BLIND_SPOT_ONCE(
            "a function that --codelet names switched stacks or called vfork, so its work cannot be told apart");
    // Another thread's list, or our abandoned one, may still hold the frame.
    if (!open)
        return;
    while (innermost != frame)
        abandon_innermost();
    leave_innermost();
    size_t index = (size_t)(frame - frames);
    search_from = index < search_from ? index : search_from;
    frame->taken = false;
}

void hooks_returned(struct registers *registers) {
    struct frame *frame = registers->link;
    struct _Unwind_Exception *exception = passing_exception;
    bool was_busy = codelet_busy;
    codelet_busy = true;
    int saved_errno = errno;
    passing_exception = NULL;
    leave(frame);
    registers->link = exception ? resume_unwinding : (void *)hooks_plain_return;
    if (exception)
        registers->first_argument = exception;
    errno = saved_errno;
    codelet_busy = was_busy;
}

static void *find_unwinder(void) {
    void *function = dlsym(RTLD_DEFAULT, "_Unwind_Resume");
    void *library = function ? NULL : dlopen("libgcc_s.so.1", RTLD_LAZY);
    return library ? dlsym(library, "_Unwind_Resume") : function;
}

// Has the unwinder land on hooks_return, as if the function had returned; the exception goes on from there.
// Letting it pass would not do: our frame has no size, so the unwinder would take it for a caller that catches.
_Unwind_Reason_Code hooks_personality(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                      struct _Unwind_Exception *exception, struct _Unwind_Context *context) {
    (void)version, (void)class, (void)context;
    if (!(actions & _UA_CLEANUP_PHASE))
        return _URC_CONTINUE_UNWIND;
    if (!resume_unwinding && !(resume_unwinding = find_unwinder()))
        return _URC_CONTINUE_UNWIND;
    passing_exception = exception;
    return _URC_INSTALL_CONTEXT;
}
