// Holds the footprint cache against fresh evaluations, for launches whose pointers are moved about.
#pragma once

#include <string.h>

#include "kernel/footprints.h"
#include "kernel/summary.h"
#include "support/random.h"

enum { MOVED_WORDS = 512, MOVES_PER_ROUND = 6 };

struct moved_launch {
    struct kernel_launch launch;
    uint64_t words[MOVED_WORDS];
};

static inline void moved_start(struct moved_launch *moved, const struct kernel_launch *launch) {
    assert_true(launch->arguments_size <= sizeof moved->words);
    *moved = (struct moved_launch){*launch, {0}};
    moved->launch.arguments = memcpy(moved->words, launch->arguments, launch->arguments_size);
}

static inline bool same_access(const struct kernel_access *a, const struct kernel_access *b) {
    return memcmp(&a->region, &b->region, sizeof a->region) == 0 && a->mode == b->mode && a->extent == b->extent &&
           a->variable == b->variable && a->argument == b->argument && a->file == b->file && a->line == b->line &&
           a->signals == b->signals && a->polls == b->polls && a->before_dependency_wait == b->before_dependency_wait;
}

// Asserts that the cache gives what an evaluation does. Returns whether it was a hit.
static inline bool check_cached(struct footprint_cache *cache, struct kernel_summary *summary,
                                const struct kernel_launch *launch) {
    static struct kernel_footprint fresh;
    uint64_t misses = footprint_cache_misses(cache);
    const struct kernel_footprint *cached = footprint_cache_get(cache, summary, launch);
    kernel_evaluate(summary, launch, &fresh);
    assert_int_equal(cached->accesses.count, fresh.accesses.count);
    for (size_t i = 0; i < fresh.accesses.count; i++)
        assert_true(same_access(&cached->accesses.items[i], &fresh.accesses.items[i]));
    assert_int_equal(cached->opaque_arguments.count, fresh.opaque_arguments.count);
    for (size_t i = 0; i < fresh.opaque_arguments.count; i++)
        assert_int_equal(cached->opaque_arguments.items[i], fresh.opaque_arguments.items[i]);
    assert_ptr_equal(cached->unknown, fresh.unknown);
    assert_int_equal(cached->signals, fresh.signals);
    assert_int_equal(cached->system_fence, fresh.system_fence);
    assert_int_equal(cached->launches_graph, fresh.launches_graph);
    return footprint_cache_misses(cache) == misses;
}

// Inputs only grow, so those that one odd launch adds could hide any that a later one fails to note.
static inline void forget_inputs(struct kernel_summary *summary) {
    summary->inputs.words.count = summary->inputs.distances.count = summary->inputs.version = 0;
}

static inline uint64_t random_pointer(uint64_t *seed, uint64_t pointer, uint64_t other) {
    uint64_t anywhere = random_next(seed) >> 17, few = random_next(seed) % 600;
    const uint64_t choices[] = {anywhere & -256ULL,
                                anywhere,
                                pointer + (anywhere & -4096ULL),
                                pointer + few,
                                pointer - few,
                                pointer ^ 1ULL << few % 64,
                                other,
                                other + few,
                                other - few,
                                0,
                                LEAST_POINTER + few - 8,
                                LEAST_POINTER + (anywhere >> 16),
                                GREATEST_POINTER - few + 8,
                                (1ULL << 63) - few,
                                -few};
    return choices[random_next(seed) % COUNT_OF(choices)];
}

// Moves one of the words that were pointers in `original`, or all of them together, or flips any bit.
static inline void move_at_random(struct moved_launch *moved, const struct kernel_launch *original, uint64_t *seed) {
    size_t pointers[MOVED_WORDS], count = 0;
    for (size_t i = 0; 8 * i < original->arguments_size; i++)
        if (looks_like_pointer(argument_word(original, 8 * i)))
            pointers[count++] = i;
    int kind = random_between(seed, 0, 7);
    if (!kind || !count) {
        uint64_t bit = random_next(seed) % (8 * original->arguments_size + 1);
        moved->words[bit / 64 % MOVED_WORDS] ^= 1ULL << bit % 64;
        return;
    }
    uint64_t *chosen = &moved->words[pointers[random_next(seed) % count]];
    uint64_t distance = random_pointer(seed, *chosen, moved->words[pointers[random_next(seed) % count]]) - *chosen;
    for (size_t i = 0; i < count; i++)
        if (kind < 3 || &moved->words[pointers[i]] == chosen)
            moved->words[pointers[i]] += distance;
}

// Each round starts from the launch, or from one move away, with nothing known of the kernel.
static inline void check_moves(struct footprint_cache *cache, struct kernel_summary *summary,
                               const struct kernel_launch *launch, int rounds, uint64_t *seed) {
    struct moved_launch moved;
    for (int round = 0; round < rounds; round++) {
        forget_inputs(summary);
        moved_start(&moved, launch);
        for (int i = 0; i < MOVES_PER_ROUND; i++) {
            if (i || round % 2)
                move_at_random(&moved, launch, seed);
            check_cached(cache, summary, &moved.launch);
        }
    }
}

struct hit_tally {
    unsigned pointers, hits;
};

// Counts the launch's pointers into `buffers`, and those that hit when they alone move elsewhere.
static inline void tally_hits(struct footprint_cache *cache, struct kernel_summary *summary,
                              const struct kernel_launch *launch, struct region buffers, struct hit_tally *tally) {
    struct moved_launch moved;
    forget_inputs(summary);
    check_cached(cache, summary, launch);
    for (size_t i = 0; 8 * i < launch->arguments_size; i++) {
        moved_start(&moved, launch);
        if (moved.words[i] - buffers.start >= buffers.width)
            continue;
        moved.words[i] -= 0x123456700;
        tally->pointers++;
        tally->hits += check_cached(cache, summary, &moved.launch);
    }
}
