#include "runtime/stacks.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/hash.h"
#include "protocol/provoke.h"
#include "runtime/channel.h"
#include "runtime/library_call.h"
#include "runtime/loaded.h"
#include "runtime/recent.h"
#include "runtime/unwinder.h"
#include "trace/script_frames.h"

enum { STACK_DEPTH = NATIVE_DEPTH + PYTHON_DEPTH + 1 + WAITER_DEPTH + RANGE_DEPTH };
enum {
    KNOWN_SLOTS = 1 << ID_BITS,
    KNOWN_LIMIT = KNOWN_SLOTS / 4 * 3,
    RANGES_LIMIT = KNOWN_LIMIT / 4,
    MODULE_LIMIT = 1024
};
enum { OPERAND_NAME_MAX = 160 };

// Stacks and names are known by their 64-bit hash alone. Reading needs no lock; `defining` guards all writes.
static struct known {
    _Atomic uint64_t hash;
    uint32_t id;
} known[KNOWN_SLOTS];
static uint64_t script_places[KNOWN_LIMIT + 1]; // by id
static pthread_mutex_t defining = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static struct { uint64_t start, end; } modules[MODULE_LIMIT];
static size_t module_count;
static uint64_t module_generation;

static struct script_source sources[SCRIPT_KINDS];
static atomic_bool runs_python;

static SHIM_THREAD_LOCAL stack_series whole_stacks, cheap_stacks;

void stacks_set_source(enum script_kind kind, struct script_source source) {
    sources[kind] = source;
}

static size_t script_frames(enum script_kind kind, void **addresses, size_t capacity) {
    return sources[kind].frames ? sources[kind].frames(addresses, capacity) : 0;
}

static void unlock_in_child(void) {
    defining = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

void stacks_start(void) {
    unwinder_start();
    recent_start();
    pthread_atfork(NULL, NULL, unlock_in_child);
    for (enum script_kind kind = 0; kind < SCRIPT_KINDS; kind++)
        if (sources[kind].start)
            sources[kind].start();
}

static struct known *slot_of(uint64_t hash) {
    for (size_t index = hash >> 32;; index++) {
        struct known *slot = &known[index % KNOWN_SLOTS];
        uint64_t present = atomic_load_explicit(&slot->hash, memory_order_acquire);
        if (present == hash || present == 0)
            return slot;
    }
}

static void send_module_of(const void *address) {
    static struct loaded_object object; // too large for a signal stack
    for (size_t i = 0; i < module_count; i++)
        if ((uintptr_t)address >= modules[i].start && (uintptr_t)address < modules[i].end)
            return;
    if (!streamsan_find_object(address, &object))
        return;
    struct module_record record = {{.type = RECORD_MODULE}, object.start, object.end, object.bias, object.build_id};
    streamsan_emit(&record.head, sizeof record, object.path, strlen(object.path) + 1);
    for (enum script_kind kind = 0; kind < SCRIPT_KINDS; kind++)
        if (sources[kind].note_library)
            sources[kind].note_library(object.path);
    module_count %= MODULE_LIMIT;
    modules[module_count].start = object.start;
    modules[module_count++].end = object.end;
}

static void send_stack(uint32_t id, const void *items, size_t count) {
    void *const *addresses = items;
    uint64_t generation = loaded_generation();
    if (generation != module_generation)
        module_count = 0;
    module_generation = generation;
    for (size_t i = 0; i < count; i++)
        if (!((uintptr_t)addresses[i] & SCRIPT_ADDRESS_BIT))
            send_module_of(addresses[i]);
    struct stack_record record = {.head.type = RECORD_STACK, .id = id, .count = (uint32_t)count};
    streamsan_emit(&record.head, sizeof record, addresses, count * sizeof *addresses);
}

static void send_name(uint32_t id, const void *name, size_t unused) {
    (void)unused;
    streamsan_emit_text(RECORD_NAME, id, name);
}

static void send_operand_name(uint32_t id, const void *what, size_t unused) {
    (void)unused;
    const struct call_operand *operand = what;
    char name[OPERAND_NAME_MAX];
    snprintf(name, sizeof name, "%s of %s", operand->name, operand->function);
    streamsan_emit_text(RECORD_NAME, id, name);
}

static void send_script_frame(uint32_t id, const void *what, size_t unused) {
    (void)unused;
    static char strings[SCRIPT_FUNCTION_MAX + SCRIPT_FILE_MAX + SCRIPT_MODULE_MAX];
    const struct script_frame *frame = what;
    script_places[id] = script_place(frame->file, frame->line);
    char *end = stpcpy(strings, frame->function) + 1;
    end = stpcpy(end, frame->file) + 1;
    end = stpcpy(end, frame->module) + 1;
    struct script_frame_record record = {
        {.type = RECORD_SCRIPT_FRAME}, SCRIPT_ADDRESS_BIT | id, frame->line, frame->function_line};
    streamsan_emit(&record.head, sizeof record, strings, (size_t)(end - strings));
}

static bool is_known(uint64_t hash) {
    return slot_of(hash | 1)->hash == (hash | 1);
}

static uint32_t id_of(uint64_t hash, void (*send)(uint32_t, const void *, size_t), const void *what, size_t count) {
    hash |= 1;
    struct known *slot = slot_of(hash);
    if (slot->hash == hash)
        return slot->id;
    // The lock fails only for a signal handler that interrupted this very function.
    if (!streamsan_active() || pthread_mutex_lock(&defining) != 0)
        return 0;
    int saved_errno = errno;
    slot = slot_of(hash);
    uint32_t fresh = slot->hash != hash && *channel_definitions() < KNOWN_LIMIT ? ++*channel_definitions() : 0;
    if (fresh && fresh <= KNOWN_LIMIT) {
        slot->id = fresh;
        send(slot->id, what, count);
        atomic_store_explicit(&slot->hash, hash, memory_order_release);
        if (fresh == KNOWN_LIMIT)
            streamsan_emit_text(RECORD_BLIND_SPOT, 0, "too many distinct stacks: later ones are not shown");
    }
    uint32_t id = slot->id;
    pthread_mutex_unlock(&defining);
    errno = saved_errno;
    return id;
}

uint32_t streamsan_name(const char *name) {
    uint64_t hash = hash_word(1, (uintptr_t)name);
    uint32_t id = recent_find_name(hash);
    return id ? id : recent_add_name(hash, id_of(hash, send_name, name, 0));
}

uint32_t streamsan_operand_name(const struct call_operand *operand) {
    uint64_t hash = hash_word(hash_word(3, (uintptr_t)operand->name), (uintptr_t)operand->function);
    uint32_t id = recent_find_name(hash);
    return id ? id : recent_add_name(hash, id_of(hash, send_operand_name, operand, 0));
}

void *stacks_script_address(const struct script_frame *frame) {
    uint64_t hash = hash_word(2, (uint64_t)frame->line << 32 | frame->function_line);
    uint32_t id = id_of(hash_string(hash_string(hash, frame->function), frame->file), send_script_frame, frame, 0);
    return id ? (void *)(SCRIPT_ADDRESS_BIT | id) : NULL;
}

size_t streamsan_python_places(uint64_t *places, size_t capacity) {
    void *addresses[PYTHON_DEPTH];
    size_t count = script_frames(SCRIPT_PYTHON, addresses, capacity < PYTHON_DEPTH ? capacity : PYTHON_DEPTH);
    for (size_t i = 0; i < count; i++)
        places[i] = script_places[(uintptr_t)addresses[i] & ~SCRIPT_ADDRESS_BIT];
    return count;
}

// Returns how many it added, after a mark that names the pool.
static size_t add_waiter(void **addresses, size_t capacity, const struct waiter *waiter) {
    if (!waiter ||
        !(addresses[0] = stacks_script_address(&(struct script_frame){waiter->pool_name, "", WAITING_MODULE, 0, 0})))
        return 0;
    size_t count = atomic_load_explicit(&waiter->count, memory_order_acquire);
    count = count < capacity - 1 ? count : capacity - 1;
    memcpy(addresses + 1, waiter->addresses, count * sizeof *addresses);
    return count + 1;
}

// Python's frames say all that is needed, and cost far less than unwinding.
void stacks_leave_for_workers(struct waiter *waiter) {
    size_t count = script_frames(SCRIPT_PYTHON, waiter->addresses, PYTHON_DEPTH);
    if (!count) {
        count = streamsan_backtrace(waiter->addresses, NATIVE_DEPTH);
        count += add_waiter(waiter->addresses + count, WAITER_DEPTH - count, waiters_find(waiter->addresses, count));
    }
    atomic_store_explicit(&waiter->count, count, memory_order_release);
}

// Adds to the native frames the calling thread's Python frames, those of a thread that waits for it, and its ranges.
static uint32_t complete_stack(void *addresses[STACK_DEPTH], size_t count, const struct waiter *waiter) {
    size_t python = script_frames(SCRIPT_PYTHON, addresses + count, PYTHON_DEPTH);
    if (python && !atomic_load_explicit(&runs_python, memory_order_relaxed))
        runs_python = true;
    count += python;
    count += add_waiter(addresses + count, 1 + WAITER_DEPTH, waiter);
    size_t ranges = script_frames(SCRIPT_RANGES, addresses + count, RANGE_DEPTH);
    uint64_t hash = hash_bytes(0, addresses, count * sizeof *addresses);
    if (ranges) {
        // Ranges multiply a program's stacks, so new ones go without them long before the table is full.
        uint64_t whole = hash_bytes(hash, addresses + count, ranges * sizeof *addresses);
        if (*channel_definitions() < RANGES_LIMIT || is_known(whole))
            return id_of(whole, send_stack, addresses, count + ranges);
    }
    return id_of(hash, send_stack, addresses, count);
}

uint32_t streamsan_stack_of(void *const *addresses, size_t count) {
    void *all[STACK_DEPTH];
    count = count < NATIVE_DEPTH ? count : NATIVE_DEPTH;
    memcpy(all, addresses, count * sizeof *addresses);
    return streamsan_active() ? complete_stack(all, count, waiters_find(all, count)) : 0;
}

size_t streamsan_backtrace(void **addresses, size_t capacity) {
    return streamsan_active() ? unwinder_walk(addresses, capacity) : 0;
}

static uint64_t python_fingerprint(void) {
    return sources[SCRIPT_PYTHON].fingerprint ? sources[SCRIPT_PYTHON].fingerprint() : 0;
}

void stacks_expect(void) {
    unwinder_prefetch(atomic_load_explicit(&recent_sequel(whole_stacks)->kept, memory_order_relaxed));
}

uint32_t streamsan_stack(void) {
    void *addresses[STACK_DEPTH];
    if (!streamsan_active())
        return 0;
    struct native_stack native = unwinder_recall(addresses, &recent_sequel(whole_stacks)->kept);
    const struct waiter *waiter = waiters_find(addresses, native.count);
    void **spare = addresses + native.count;
    uint64_t hash = hash_word(native.hash, python_fingerprint());
    hash = hash_bytes(hash, spare, script_frames(SCRIPT_RANGES, spare, RANGE_DEPTH) * sizeof *spare);
    if (waiter)
        hash = hash_bytes(hash_word(hash, (uintptr_t)waiter->pool_name), waiter->addresses,
                          atomic_load_explicit(&waiter->count, memory_order_acquire) * sizeof *waiter->addresses);
    uint32_t id = recent_find_stack(whole_stacks, hash);
    id = id ? id : complete_stack(addresses, native.count, waiter);
    recent_add_stack(&whole_stacks, hash, id);
    return id;
}

static uint32_t python_stack(void) {
    void *addresses[PYTHON_DEPTH];
    size_t count = script_frames(SCRIPT_PYTHON, addresses, PYTHON_DEPTH);
    return id_of(hash_bytes(0, addresses, count * sizeof *addresses), send_stack, addresses, count);
}

uint32_t stacks_take_cheaply(void) {
    if (!atomic_load_explicit(&runs_python, memory_order_relaxed))
        return streamsan_stack();
    uint64_t fingerprint = python_fingerprint(), hash = hash_word(0, fingerprint);
    if (!fingerprint)
        return 0;
    uint32_t id = recent_find_stack(cheap_stacks, hash);
    id = id ? id : python_stack();
    recent_add_stack(&cheap_stacks, hash, id);
    return id;
}
