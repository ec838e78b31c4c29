// Runs each kernel of the corpus on the CPU, and holds the analysis of its PTX against the bytes that were touched.
// Each launch also holds the footprint cache against the analysis.
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "support/random.h"
#include "unit/kernels/built.h"
#include "unit/kernels/claims.h"
#include "unit/kernels/moved.h"
#include "unit/kernels/recorder.h"

enum { LAUNCHES = 8, ROUNDS_OF_MOVES = 2, OPTIMISED = 0, DEBUG = 1, BUILDS = 2 };

static const char *const BUILD_NAMES[] = {"optimised", "-G"};

static ARRAY(struct corpus_case) cases;
static struct built builds[BUILDS];
static unsigned tallies[2][BUILDS][EXPECT_SOUND]; // the written kernels, then the generated ones
static struct hit_tally hit_tallies[2][BUILDS];

static struct {
    const char *kernel;
    uint64_t seed, move_seed;
    struct footprint_cache *cache;
    struct hit_tally hits[BUILDS];
    struct kernel_summary *summaries[BUILDS];
    enum expectation worst[BUILDS];
    unsigned mistakes;
} trial;

void case_register(struct corpus_case added) {
    ARRAY_PUSH(cases, added);
}

int case_pick(int low, int high) {
    return random_between(&trial.seed, low, high);
}

void case_launched(const uint32_t grid[3], const uint32_t block[3], const unsigned char *arguments, size_t size) {
    struct kernel_launch launch = {.arguments = arguments, .arguments_size = size};
    struct kernel_footprint footprint = {0};
    memcpy(launch.grid, grid, sizeof launch.grid);
    memcpy(launch.block, block, sizeof launch.block);
    for (int build = 0; build < BUILDS; build++) {
        kernel_evaluate(trial.summaries[build], &launch, &footprint);
        const char *mistake = find_mistake(&footprint);
        if (verdict_on(&footprint) > trial.worst[build])
            trial.worst[build] = verdict_on(&footprint);
        if (mistake || getenv("SHOW_FOOTPRINTS"))
            print_launch(trial.kernel, BUILD_NAMES[build], &launch, &footprint);
        if (mistake)
            print_error("%s\n", mistake);
        trial.mistakes += mistake != NULL;
        tally_hits(trial.cache, trial.summaries[build], &launch,
                   region_of_range((uintptr_t)recording.memory, recording.size), &trial.hits[build]);
        check_moves(trial.cache, trial.summaries[build], &launch, ROUNDS_OF_MOVES, &trial.move_seed);
    }
    kernel_footprint_free(&footprint);
}

static void check_hits(bool generated, int build) {
    struct hit_tally found = trial.hits[build];
    hit_tallies[generated][build].pointers += found.pointers;
    hit_tallies[generated][build].hits += found.hits;
    if (found.hits < found.pointers && !generated && !starts_with(trial.kernel, "pinned_")) {
        print_error("%s (%s) misses the cache when a buffer moves\n", trial.kernel, BUILD_NAMES[build]);
        trial.mistakes++;
    }
}

static void check_case(void **state) {
    const struct corpus_case *checked = *state;
    const enum expectation expected[BUILDS] = {checked->optimised, checked->debug};
    const char *launches = getenv("LAUNCHES");
    memset(&trial, 0, sizeof trial);
    trial.kernel = checked->kernel;
    trial.seed = trial.move_seed = hash_string(0, checked->kernel);
    trial.cache = footprint_cache_create();
    for (int build = 0; build < BUILDS; build++)
        trial.summaries[build] = built_analyse(&builds[build], checked->kernel);
    for (long i = launches ? strtol(launches, NULL, 10) : LAUNCHES; i > 0; i--) {
        recording_reset();
        checked->run();
    }
    footprint_cache_free(trial.cache);
    for (int build = 0; build < BUILDS; build++) {
        check_hits(expected[build] == EXPECT_SOUND, build);
        kernel_summary_free(trial.summaries[build]);
        tallies[expected[build] == EXPECT_SOUND][build][trial.worst[build]]++;
        if (trial.worst[build] > expected[build]) {
            print_error("%s (%s) is only %s\n", trial.kernel, BUILD_NAMES[build], VERDICT_NAMES[trial.worst[build]]);
            trial.mistakes++;
        }
    }
    assert_int_equal(trial.mistakes, 0);
}

static void print_tallies(void) {
    for (int generated = 0; generated <= 1; generated++) {
        for (int build = 0; build < BUILDS; build++) {
            printf("# %s kernels, %s:", generated ? "generated" : "written", BUILD_NAMES[build]);
            for (int verdict = 0; verdict < EXPECT_SOUND; verdict++)
                printf(" %u %s", tallies[generated][build][verdict], VERDICT_NAMES[verdict]);
            struct hit_tally hits = hit_tallies[generated][build];
            printf("; %u of %u moved pointers hit the cache\n", hits.hits, hits.pointers);
        }
    }
}

int main(int argc, char **argv) {
    struct CMUnitTest *tests = alloc_zeroed(cases.count * sizeof *tests);
    for (size_t i = 0; i < cases.count; i++)
        tests[i] = (struct CMUnitTest){cases.items[i].kernel, check_case, .initial_state = &cases.items[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    builds[OPTIMISED] = built_open("corpus.fatbin");
    builds[DEBUG] = built_open("corpus-debug.fatbin");
    int failures = _cmocka_run_group_tests("kernel corpus", tests, cases.count, NULL, NULL);
    print_tallies();
    for (int build = 0; build < BUILDS; build++)
        built_close(&builds[build]);
    free(tests);
    return failures != 0;
}
