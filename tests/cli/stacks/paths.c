// Takes a stack at the end of many call paths, again and again. A path must keep its id, and share it with no other.
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/hash.h"
#include "cli/guard/pretend.h"

enum { STEP_KINDS = 7, STEPS = 3, PATHS = 343, TURNS = 100, THREADS = 3 };

typedef uint32_t step(unsigned path, unsigned left);
static step follow;
static __thread uint64_t turn;

// Two frames of one size, so that many paths end at one depth.
static uint32_t one_twin(unsigned path, unsigned left) {
    return follow(path, left);
}

static uint32_t other_twin(unsigned path, unsigned left) {
    return follow(path, left);
}

static uint32_t large_frame(unsigned path, unsigned left) {
    volatile char unused[512];
    unused[0] = 0;
    return follow(path, left) + (uint32_t)unused[0];
}

static uint32_t varying_frame(unsigned path, unsigned left) {
    volatile char *unused = alloca(16 + hash_word(turn, left) % 2 * 48);
    unused[0] = 0;
    return follow(path, left) + (uint32_t)unused[0];
}

// The next frame's alignment can make up for this one's size, and an old return address then survives in it.
static uint32_t slightly_larger_frame(unsigned path, unsigned left) {
    volatile char unused[32];
    unused[31] = 0;
    return follow(path, left) + (uint32_t)unused[31];
}

static uint32_t aligned_frame(unsigned path, unsigned left) {
    _Alignas(256) volatile char unused[256];
    unused[0] = 0;
    return follow(path, left) + (uint32_t)unused[0];
}

static uint32_t aligned_varying_frame(unsigned path, unsigned left) {
    _Alignas(256) volatile char unused[256];
    volatile char *more = alloca(16 + left);
    unused[0] = more[0] = 0;
    return follow(path, left) + (uint32_t)unused[0];
}

static uint32_t follow(unsigned path, unsigned left) {
    static step *const steps[STEP_KINDS] = {
        one_twin, other_twin, large_frame, varying_frame, slightly_larger_frame, aligned_frame, aligned_varying_frame};
    return left ? steps[path % STEP_KINDS](path / STEP_KINDS, left - 1) : streamsan_stack();
}

static unsigned random_path(void) {
    return hash_word(1, turn) % PATHS;
}

// Each is then foretold by those before it, but now and then wrongly.
static unsigned path_in_rounds(void) {
    return (turn + (hash_word(2, turn) >> 60 ? 0 : random_path())) % PATHS;
}

static unsigned (*choose_path)(void) = random_path;

static void *check_paths(void *unused) {
    uint32_t ids[PATHS] = {0};
    for (turn = 0; turn < (uint64_t)TURNS * PATHS; turn++) {
        unsigned path = choose_path();
        uint32_t id = follow(path, STEPS);
        EXPECT(id && (!ids[path] || ids[path] == id));
        ids[path] = id;
    }
    for (unsigned path = 0; path < PATHS; path++)
        for (unsigned other = 0; other < path; other++)
            EXPECT(ids[path] != ids[other]);
    return unused;
}

static void queue_something(void) {
    launch(STREAM, device_memory());
}

CASE(paths_on_threads) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        EXPECT(pthread_create(&threads[i], NULL, check_paths, NULL) == 0);
    check_paths(NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
    queue_something();
}

CASE(paths_in_rounds) {
    choose_path = path_in_rounds;
    check_paths(NULL);
    queue_something();
}

static uint32_t under_aligned_array(size_t size) {
    _Alignas(256) volatile char aligned[256];
    volatile char *more = alloca(size);
    aligned[0] = more[0] = 0;
    return streamsan_stack() + (uint32_t)aligned[0];
}

// The slots of the deep stack lie far above the top of the shallow one.
CASE(path_that_shrinks) {
    uint32_t id = 0;
    for (int round = 0; round <= TURNS; round++) {
        uint32_t next = under_aligned_array(round < TURNS ? 1 << 20 : 16);
        EXPECT(next && (!id || next == id));
        id = next;
    }
    queue_something();
}

static volatile uint32_t id_in_handler;

static void take_stack(int signal) {
    (void)signal;
    id_in_handler = streamsan_stack();
}

static uint32_t interrupt_here(void) {
    raise(SIGUSR1);
    return id_in_handler;
}

static uint32_t interrupt_there(void) {
    raise(SIGUSR1);
    return id_in_handler;
}

// On a stack of its own, the handler's frames are the same whatever it interrupts.
CASE(paths_through_a_signal) {
    static char handlers_stack[1 << 18];
    EXPECT(sigaltstack(&(stack_t){.ss_sp = handlers_stack, .ss_size = sizeof handlers_stack}, NULL) == 0);
    EXPECT(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = take_stack, .sa_flags = SA_ONSTACK}, NULL) == 0);
    for (int round = 0; round < TURNS; round++)
        EXPECT(interrupt_here() != interrupt_there());
    queue_something();
}
