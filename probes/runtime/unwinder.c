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
#include "protocol/ring.h"
#include "runtime/huge_pages.h"
#include "runtime/loaded.h"

// Finding the slots costs as much as tens of walks.
enum { SIGHTINGS_TO_LEARN = 16, KEY_BITS = 15, PROBES = 4, KEPT_LINES = 1 << 17, OWN_FRAMES_MAX = 4 };
enum { PUSHES_MAX = 8, DEPTH_MAX_WORDS = 1 << 28 };

// A slot, in words from the stack pointer, and the low half of what it holds. That of an anchor, which says where a
// frame ends, is counted from the stack pointer too.
struct kept_slot {
    uint32_t is_anchor : 1;
    int32_t place : 31;
    uint32_t content;
};

struct kept_stack {
    _Alignas(CACHE_LINE) uint64_t key;
    uintptr_t depth;
    struct native_stack whole;
    size_t slot_count;
    struct kept_slot slots[];
};

// Nothing here takes a lock, as signal handlers come by. A kept stack never changes. It is named by the number of
// lines that it has in the room, and above that the number of its first.
enum { LINE_COUNT_BITS = 5, SLOTS_MAX = 2 * NATIVE_DEPTH };
_Static_assert(sizeof(struct kept_stack) + SLOTS_MAX * sizeof(struct kept_slot) < CACHE_LINE << LINE_COUNT_BITS,
               "a name can count the lines");
struct store {
    _Atomic uint32_t names[1 << KEY_BITS];
    _Atomic uint8_t sightings[1 << KEY_BITS];
    _Alignas(CACHE_LINE) char room[KEPT_LINES][CACHE_LINE];
};
ON_HUGE_PAGES(struct store, store)
static _Atomic uint32_t lines_used;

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
    huge_pages_ask_for(store(), sizeof *store());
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

static struct kept_stack *named(uint32_t name) {
    return (struct kept_stack *)store()->room[name >> LINE_COUNT_BITS];
}

static uint32_t find(uint64_t key) {
    for (size_t probe = 0; probe < PROBES; probe++) {
        uint32_t name = atomic_load_explicit(&store()->names[place_of(key, probe)], memory_order_acquire);
        if (!name || named(name)->key == key)
            return name;
    }
    return 0;
}

void unwinder_prefetch(uint32_t guess) {
    for (uint32_t line = 0; line < guess % (1 << LINE_COUNT_BITS); line++)
        __builtin_prefetch((const char *)named(guess) + (size_t)line * CACHE_LINE);
}

typedef void *const *stack_slot;

// A thread's descriptor lies at the top of its stack, so the threads of a pool share what one has learnt.
static uintptr_t depth_of(stack_slot pointer) {
    return (uintptr_t)pthread_self() - (uintptr_t)pointer;
}

struct frame_extent {
    stack_slot pointer, base; // the stack pointer and the frame pointer
};

struct lesson {
    stack_slot pointer;
    void *const *addresses;
    size_t count, learnt, slot_count;
    struct kept_slot slots[SLOTS_MAX];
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

static uintptr_t content_of(stack_slot slot, bool is_anchor, stack_slot pointer) {
    return (uintptr_t)*slot - (is_anchor ? (uintptr_t)pointer : 0);
}

static void add_slot(struct lesson *lesson, stack_slot slot, bool is_anchor) {
    lesson->slots[lesson->slot_count++] = (struct kept_slot){is_anchor, (int32_t)(slot - lesson->pointer),
                                                             (uint32_t)content_of(slot, is_anchor, lesson->pointer)};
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
    if (anchor)
        add_slot(lesson, anchor, true);
    add_slot(lesson, frame.pointer - 1, false);
    return ++lesson->learnt < lesson->count ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// A failure uses up room too, which ends the attempts on stacks that cannot be kept.
static __attribute__((noinline)) void learn(uint64_t key, stack_slot pointer, void *const *addresses,
                                            struct native_stack whole) {
    struct lesson lesson = {pointer, addresses, whole.count, .saved_base = pointer - 2};
    int saved_errno = errno;
    stepper.each_frame(note_slot, &lesson);
    errno = saved_errno;
    size_t size = lesson.slot_count * sizeof *lesson.slots;
    uint32_t lines = (uint32_t)(offsetof(struct kept_stack, slots) + size + CACHE_LINE - 1) / CACHE_LINE;
    uint32_t first = atomic_fetch_add(&lines_used, lines), name = first << LINE_COUNT_BITS | lines;
    if (lesson.learnt < whole.count || first + lines > KEPT_LINES)
        return;
    *named(name) = (struct kept_stack){key, depth_of(pointer), whole, lesson.slot_count};
    memcpy(named(name)->slots, lesson.slots, size);
    for (size_t probe = 0; probe < PROBES; probe++)
        if (atomic_compare_exchange_strong(&store()->names[place_of(key, probe)], &(uint32_t){0}, name))
            return;
}

static bool is_worth_learning(uint64_t key) {
    return stepper.each_frame && atomic_load_explicit(&lines_used, memory_order_relaxed) < KEPT_LINES &&
           atomic_fetch_add_explicit(&store()->sightings[place_of(key, 0)], 1, memory_order_relaxed) %
                   SIGHTINGS_TO_LEARN ==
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

// Returns 0 if every slot holds what it held, and else a hash of the first difference. The stack must be as deep as
// the one in hand, or a slot could lie above its top.
static uint64_t compare(const struct kept_stack *stack, stack_slot pointer, void **addresses) {
    for (size_t i = 0, count = stack->slot_count; i < count; i++) {
        struct kept_slot slot = stack->slots[i];
        uintptr_t content = content_of(pointer + slot.place, slot.is_anchor, pointer);
        if ((uint32_t)content != slot.content)
            return hash_word(i, content) | 1;
        *addresses = (void *)content;
        addresses += !slot.is_anchor;
    }
    return 0;
}

__attribute__((noinline)) struct native_stack unwinder_recall(void *addresses[NATIVE_DEPTH], _Atomic uint32_t *guess) {
    stack_slot pointer = (stack_slot)__builtin_frame_address(0) + 2; // the caller's, above its saved frame pointer
    uint32_t name = atomic_load_explicit(guess, memory_order_acquire);
    if (name && named(name)->depth == depth_of(pointer) && !compare(named(name), pointer, addresses))
        return named(name)->whole;
    uint64_t key = hash_word(0, depth_of(pointer));
    while ((name = find(key))) {
        uint64_t difference = compare(named(name), pointer, addresses);
        if (!difference) {
            atomic_store_explicit(guess, name, memory_order_release);
            return named(name)->whole;
        }
        key = hash_word(key, difference);
    }
    struct native_stack whole = walk_from(__builtin_return_address(0), addresses);
    if (whole.count && is_worth_learning(key))
        learn(key, pointer, addresses, whole);
    return whole;
}
