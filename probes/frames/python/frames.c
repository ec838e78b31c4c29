// The Python frames of the calling thread.
//
// The GIL is often released before a launch, so this only reads. That is safe because no other thread changes the
// frames that this one is running, and they keep their code objects alive.
// Finding a line is slow, so a cache maps a code object and a position in it to the frame's address. A code object's
// memory can be reused, so the key also holds how many have died at such an address.
#include <stdatomic.h>

#include "base/hash.h"
#include "base/text.h"
#include "frames/python/interpreter.h"
#include "frames/utf8.h"
#include "runtime/shim.h"
#include "runtime/stacks.h"
#include "trace/script_frames.h"

enum { CACHE_BITS = 16, DEATH_BITS = 12, REFERENCE_TAG = 1 };

static struct interpreter python;
static atomic_bool followed;
static void (*free_code)(void *code);
static _Atomic uint32_t deaths[1 << DEATH_BITS], all_deaths;

// `check` is the key XOR the address, so an entry that two threads wrote at once matches neither.
static struct cached_frame { _Atomic uint64_t check, address; } cache[1 << CACHE_BITS];

static _Atomic uint32_t *deaths_at(const void *code) {
    return &deaths[hash_word(0, (uintptr_t)code) >> (64 - DEATH_BITS)];
}

static void count_death(void *code) {
    atomic_fetch_add_explicit(deaths_at(code), 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&all_deaths, 1, memory_order_relaxed);
    free_code(code);
}

static void start(void) {
    if (!interpreter_find(&python))
        return;
    void (**dealloc)(void *) = &PYTHON_FIELD(void (*)(void *), python.code_type, PYTHON_TYPE_DEALLOC);
    free_code = *dealloc;
    __atomic_store_n(dealloc, count_death, __ATOMIC_SEQ_CST);
    followed = true;
}

// Notices an interpreter that `start` could not see.
static void note_library(const char *path) {
    static bool told;
    if (told || interpreter_was_seen() || !starts_with(path_basename(path), "libpython"))
        return;
    told = true;
    streamsan_emit_text(RECORD_BLIND_SPOT, 0,
                        "Python lines are not shown for an interpreter loaded privately or after CUDA started");
}

// Only an instance of a subclass of str is not compact.
static void read_string(char *out, size_t capacity, void *string) {
    uint32_t state = PYTHON_FIELD(uint32_t, string, PYTHON_STRING_STATE);
    size_t start = state & PYTHON_STATE_ASCII ? python.layout.ascii_characters : python.layout.compact_characters;
    size_t length = state & PYTHON_STATE_COMPACT ? PYTHON_FIELD(size_t, string, PYTHON_STRING_LENGTH) : 0;
    utf8_encode(out, capacity, (char *)string + start, length,
                state >> PYTHON_STATE_WIDTH_SHIFT & PYTHON_STATE_WIDTH_MASK);
}

// NULL for a frame that a traceback would leave out too, since it has not begun to run.
static __attribute__((noinline)) void *define_frame(void *code, intptr_t instruction) {
    const struct python_layout *layout = &python.layout;
    if (PYTHON_FIELD(void *, code, PYTHON_OBJECT_TYPE) != python.code_type ||
        (layout->code_first_traceable && instruction < PYTHON_FIELD(int, code, layout->code_first_traceable)))
        return NULL;
    char function[SCRIPT_FUNCTION_MAX], file[SCRIPT_FILE_MAX];
    read_string(function, sizeof function, PYTHON_FIELD(void *, code, layout->code_name));
    read_string(file, sizeof file, PYTHON_FIELD(void *, code, layout->code_file));
    int first_line = PYTHON_FIELD(int, code, layout->code_first_line);
    int line = python.line_at(code, (int)instruction * PYTHON_INSTRUCTION_SIZE);
    return stacks_script_address(&(struct script_frame){
        function, file, PYTHON_MODULE, (uint32_t)(line > 0 ? line : first_line), (uint32_t)first_line});
}

static intptr_t instruction_of(void *frame, void *code) {
    const struct python_layout *layout = &python.layout;
    if (!layout->code_instructions)
        return PYTHON_FIELD(int, frame, layout->frame_position);
    intptr_t first = (intptr_t)code + layout->code_instructions;
    return (PYTHON_FIELD(intptr_t, frame, layout->frame_position) - first) / PYTHON_INSTRUCTION_SIZE;
}

static void *address_of(void *frame) {
    void *code = (void *)(PYTHON_FIELD(uintptr_t, frame, python.layout.frame_code) & ~(uintptr_t)REFERENCE_TAG);
    intptr_t instruction = instruction_of(frame, code);
    uint64_t life = atomic_load_explicit(deaths_at(code), memory_order_relaxed);
    uint64_t key = hash_word(hash_word(0, (uintptr_t)code), life << 32 | (uint32_t)instruction);
    struct cached_frame *entry = &cache[key >> (64 - CACHE_BITS)];
    uint64_t address = atomic_load_explicit(&entry->address, memory_order_acquire);
    if ((atomic_load_explicit(&entry->check, memory_order_relaxed) ^ address) == key)
        return (void *)address;
    address = (uintptr_t)define_frame(code, instruction);
    if (address) {
        atomic_store_explicit(&entry->check, key ^ address, memory_order_relaxed);
        atomic_store_explicit(&entry->address, address, memory_order_release);
    }
    return (void *)address;
}

// An interpreter that is shutting down frees the states of daemon threads while they still run.
static void *innermost_frame(void) {
    void *thread = followed && !python.is_finalizing() ? python.this_thread() : NULL;
    void *frame = thread ? PYTHON_FIELD(void *, thread, python.layout.thread_frame) : NULL;
    return frame && python.layout.has_c_frame ? PYTHON_FIELD(void *, frame, python.layout.c_frame_frame) : frame;
}

static size_t list_frames(void **addresses, size_t capacity) {
    const struct python_layout *layout = &python.layout;
    size_t count = 0;
    void *frame = innermost_frame();
    for (; frame && count < capacity; frame = PYTHON_FIELD(void *, frame, layout->frame_caller)) {
        if (layout->frame_owner && PYTHON_FIELD(char, frame, layout->frame_owner) >= PYTHON_FIRST_INTERNAL_OWNER)
            continue;
        addresses[count] = address_of(frame);
        count += addresses[count] != NULL;
    }
    return count;
}

// Most frames are where they were the last time, and can be fetched together and not one after another.
static SHIM_THREAD_LOCAL struct {
    size_t count;
    const char *frames[PYTHON_DEPTH];
} walked;

static void prefetch_walked(void) {
    for (size_t i = 0; i < walked.count; i++) {
        __builtin_prefetch(walked.frames[i] + python.layout.frame_caller);
        __builtin_prefetch(walked.frames[i] + python.layout.frame_position);
    }
}

// From 3.11 on, a frame's position is an address within its code object. Before, it is an int.
static uint64_t fingerprint(void) {
    const struct python_layout *layout = &python.layout;
    prefetch_walked();
    void *frame = innermost_frame();
    size_t depth = 0;
    uint64_t sum = frame ? (uint64_t)atomic_load_explicit(&all_deaths, memory_order_relaxed) + 1 : 0;
    for (; frame && depth < PYTHON_DEPTH; frame = PYTHON_FIELD(void *, frame, layout->frame_caller)) {
        uint64_t position = layout->code_instructions
                                ? PYTHON_FIELD(uint64_t, frame, layout->frame_position)
                                : hash_word(PYTHON_FIELD(uintptr_t, frame, layout->frame_code),
                                            (uint64_t)PYTHON_FIELD(uint32_t, frame, layout->frame_position) << 32);
        sum = sum * 0x9e3779b97f4a7c15 + position;
        walked.frames[depth++] = frame;
    }
    walked.count = depth;
    return sum;
}

__attribute__((constructor)) static void offer_python_frames(void) {
    stacks_set_source(SCRIPT_PYTHON, (struct script_source){list_frames, start, note_library, fingerprint});
}
