// A stack that repeats is not unwound again. A return address gives the size of its frame, and so the slot of the next.
// So if each slot, counted from the stack pointer, holds what it held, the stack is the same. Those loads do not
// depend on each other, as an unwinder's do. A frame that is realigned or has an alloca varies in size, so the slot
// that says where it ends is compared too.
//
// Stacks of one depth form a tree: the first slot that differs, and what it holds, name the next to try.
#include "runtime/unwinder.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unwind.h>

#include "arch/machine.h"
#include "base/hash.h"
#include "runtime/loaded.h"

// Finding the slots costs as much as tens of walks.
enum { SIGHTINGS_TO_LEARN = 16, KEY_BITS = 15, PROBES = 4, KEPT_BYTES = 16 << 20, OWN_FRAMES_MAX = 4 };
enum { PUSHES_MAX = 8, DEPTH_MAX_WORDS = 1 << 28 };

struct kept_stack {
    uint64_t key;
    struct native_stack whole;
    struct kept_frame {
        void *address;
        // In words from the stack pointer. Unless `anchor` is 0, it must point at `anchored` for `slot` to be right.
        int32_t slot, anchor, anchored;
    } frames[];
};

// Nothing here takes a lock, as signal handlers come by. A kept stack never changes.
static const struct kept_stack *_Atomic kept[1 << KEY_BITS];
static _Atomic uint8_t sightings[1 << KEY_BITS];
static _Alignas(struct kept_stack) char room[KEPT_BYTES];
static _Atomic size_t room_used;

static int (*walk)(void **addresses, int capacity) = backtrace;
static struct {
    __typeof__(_Unwind_Backtrace) *each_frame;
    __typeof__(_Unwind_GetIP) *address;
    __typeof__(_Unwind_GetCFA) *stack_pointer;
    __typeof__(_Unwind_GetGR) *saved_register;
} stepper;

// libunwind caches each frame's layout, which makes it over ten times faster than glibc's backtrace.
// Our copy has a private name and stays local, or it could take over the target's C++ exceptions.
// It unmaps a thread's cache so late that ThreadSanitizer, which has forgotten the thread by then, crashes.
// The C library is then asked by name, past that sanitizer's own frame.
void unwinder_start(void) {
    bool has_tsan = dlsym(RTLD_DEFAULT, "__tsan_init");
    void *library = has_tsan ? dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD) : loaded_open_sibling("libstreamsan-unwind.so");
    void *function = library ? dlsym(library, has_tsan ? "backtrace" : "unw_backtrace") : NULL, *warm_up[1];
    if (function)
        walk = (int (*)(void **, int))function;
    if (function && !has_tsan && MACHINE_SUPPORTED) {
        stepper.saved_register = (__typeof__(stepper.saved_register))dlsym(library, "_Unwind_GetGR");
        stepper.address = (__typeof__(stepper.address))dlsym(library, "_Unwind_GetIP");
        stepper.stack_pointer = (__typeof__(stepper.stack_pointer))dlsym(library, "_Unwind_GetCFA");
        stepper.each_frame = (__typeof__(stepper.each_frame))dlsym(library, "_Unwind_Backtrace");
    }
    walk(warm_up, 1);
}

size_t unwinder_walk(void **addresses, size_t capacity) {
    int saved_errno = errno;
    int count = walk(addresses, (int)capacity);
    errno = saved_errno;
    return count > 0 ? (size_t)count : 0;
}

static size_t place_of(uint64_t key, size_t probe) {
    return ((key >> (64 - KEY_BITS)) + probe) % (1 << KEY_BITS);
}

static const struct kept_stack *find(uint64_t key) {
    for (size_t probe = 0; probe < PROBES; probe++) {
        const struct kept_stack *stack = atomic_load_explicit(&kept[place_of(key, probe)], memory_order_acquire);
        if (!stack || stack->key == key)
            return stack;
    }
    return NULL;
}

typedef void *const *stack_slot;

struct frame_extent {
    stack_slot pointer, base; // the stack pointer and the frame pointer
};

struct lesson {
    struct kept_stack *stack;
    stack_slot pointer;
    void *const *addresses;
    size_t learnt;
    struct frame_extent inner; // the latest frame
    stack_slot saved_base;     // holds its frame pointer
};

// A function pushes the registers that it saves before all else.
static stack_slot find_pushed(stack_slot above, stack_slot bottom, const void *value) {
    for (stack_slot slot = above - 1; slot >= bottom && above - slot <= PUSHES_MAX; slot--)
        if (*slot == value)
            return slot;
    return NULL;
}

// Returns the slot that says where the inner frame ends, or NULL if its size is fixed. A frame pointer lies just below
// the return address, unless the frame was realigned first; it then holds the caller's stack pointer.
static stack_slot pass_to_caller(struct lesson *lesson, struct frame_extent caller) {
    struct frame_extent inner = lesson->inner;
    bool has_base = inner.base >= inner.pointer && inner.base < caller.pointer;
    stack_slot anchor = !has_base                          ? NULL
                        : inner.base + 2 == caller.pointer ? lesson->saved_base
                                                           : find_pushed(inner.base, inner.pointer, caller.pointer);
    if (caller.base != inner.base)
        lesson->saved_base = anchor ? inner.base : find_pushed(caller.pointer - 1, inner.pointer, caller.base);
    return anchor;
}

// It stops at a frame whose return address is not where a call leaves it, as after a signal.
static _Unwind_Reason_Code note_slot(struct _Unwind_Context *context, void *self) {
    struct lesson *lesson = self;
    struct frame_extent frame = {(stack_slot)stepper.stack_pointer(context),
                                 (stack_slot)stepper.saved_register(context, MACHINE_FRAME_POINTER)};
    stack_slot origin = lesson->pointer;
    if (!lesson->learnt && frame.pointer < origin)
        return _URC_NO_REASON;
    void *address = lesson->addresses[lesson->learnt];
    if (frame.pointer < origin || frame.pointer - origin > DEPTH_MAX_WORDS ||
        (void *)stepper.address(context) != address || frame.pointer[-1] != address)
        return _URC_END_OF_STACK;
    stack_slot anchor = lesson->learnt ? pass_to_caller(lesson, frame) : NULL;
    if (!lesson->saved_base || *lesson->saved_base != frame.base)
        return _URC_END_OF_STACK;
    lesson->inner = frame;
    lesson->stack->frames[lesson->learnt++] =
        (struct kept_frame){address, (int32_t)(frame.pointer - 1 - origin), anchor ? (int32_t)(anchor - origin) : 0,
                            anchor ? (int32_t)((stack_slot)*anchor - origin) : 0};
    return lesson->learnt < lesson->stack->whole.count ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// A failure uses up room too, which ends the attempts on stacks that cannot be kept.
static void learn(uint64_t key, stack_slot pointer, void *const *addresses, struct native_stack whole) {
    size_t size = sizeof(struct kept_stack) + whole.count * sizeof(struct kept_frame);
    size_t start = atomic_fetch_add(&room_used, size);
    if (start + size > KEPT_BYTES)
        return;
    struct lesson lesson = {(struct kept_stack *)(room + start), pointer, addresses, .saved_base = pointer - 2};
    *lesson.stack = (struct kept_stack){key, whole};
    int saved_errno = errno;
    stepper.each_frame(note_slot, &lesson);
    errno = saved_errno;
    for (size_t probe = 0; probe < PROBES && lesson.learnt == whole.count; probe++)
        if (atomic_compare_exchange_strong(&kept[place_of(key, probe)], &(const struct kept_stack *){0}, lesson.stack))
            return;
}

static bool is_worth_learning(uint64_t key) {
    return stepper.each_frame && atomic_load_explicit(&room_used, memory_order_relaxed) < KEPT_BYTES &&
           atomic_fetch_add_explicit(&sightings[place_of(key, 0)], 1, memory_order_relaxed) % SIGHTINGS_TO_LEARN ==
               SIGHTINGS_TO_LEARN - 1;
}

static __attribute__((noinline)) struct native_stack walk_from(void *first, void *addresses[NATIVE_DEPTH]) {
    void *all[OWN_FRAMES_MAX + NATIVE_DEPTH];
    size_t count = unwinder_walk(all, OWN_FRAMES_MAX + NATIVE_DEPTH), own = 0;
    while (own < count && own < OWN_FRAMES_MAX && all[own] != first)
        own++;
    count = count - own < NATIVE_DEPTH ? count - own : NATIVE_DEPTH;
    memcpy(addresses, all + own, count * sizeof *all);
    return (struct native_stack){count, hash_bytes(0, addresses, count * sizeof *addresses)};
}

// Returns how many frames are as they were, given that the first `same` are, and what differs in the next.
static size_t compare(const struct kept_stack *stack, size_t same, stack_slot pointer, void **addresses,
                      uint64_t *difference) {
    for (const struct kept_frame *frame = stack->frames + same; same < stack->whole.count; same++, frame++) {
        if (frame->anchor && pointer[frame->anchor] != pointer + frame->anchored) {
            *difference = (uintptr_t)pointer[frame->anchor] - (uintptr_t)pointer;
            break;
        }
        if ((addresses[same] = pointer[frame->slot]) != frame->address) {
            *difference = (uintptr_t)addresses[same];
            break;
        }
    }
    return same;
}

__attribute__((noinline)) struct native_stack unwinder_recall(void *addresses[NATIVE_DEPTH]) {
    stack_slot pointer = (stack_slot)__builtin_frame_address(0) + 2; // the caller's, above its saved frame pointer
    // A thread's descriptor lies at the top of its stack, so the threads of a pool share what one has learnt.
    uint64_t key = hash_word(0, (uintptr_t)pthread_self() - (uintptr_t)pointer), difference = 0;
    size_t same = 0;
    for (const struct kept_stack *stack; (stack = find(key));) {
        same = compare(stack, same, pointer, addresses, &difference);
        if (same == stack->whole.count)
            return stack->whole;
        key = hash_word(key + same, difference);
    }
    struct native_stack whole = walk_from(__builtin_return_address(0), addresses);
    if (whole.count && is_worth_learning(key))
        learn(key, pointer, addresses, whole);
    return whole;
}
