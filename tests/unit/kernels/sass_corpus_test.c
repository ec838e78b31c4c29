// Runs each kernel of the corpus on the CPU, and holds the emulation of its machine code, for every architecture,
// against the bytes that were touched. The same launch on buffers that lie elsewhere must be as right, remembered or
// not.
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "support/random.h"
#include "unit/kernels/claims.h"

enum { LAUNCHES = 8, TARGETS = 6, ARGUMENTS_MAX = 4096 };

static const unsigned ARCHITECTURES[TARGETS] = {80, 86, 89, 90, 100, 120};

static ARRAY(struct corpus_case) cases;
static struct built built;
static unsigned tallies[2][TARGETS][EXPECT_SOUND]; // the written kernels, then the generated ones
static unsigned moves, free_moves;

static struct {
    const char *kernel;
    uint64_t seed, move_seed;
    struct sass_kernel *emulated[TARGETS];
    enum expectation worst[TARGETS];
    unsigned mistakes;
} trial;

void case_register(struct corpus_case added) {
    ARRAY_PUSH(cases, added);
}

int case_pick(int low, int high) {
    return random_between(&trial.seed, low, high);
}

// Emulates the launch with all buffers moved, and moves the footprint back. Returns whether it cost nothing.
static bool emulate_moved(struct sass_kernel *kernel, struct kernel_launch launch, uint64_t distance,
                          struct kernel_footprint *footprint) {
    uint64_t words[ARGUMENTS_MAX / sizeof(uint64_t)] = {0};
    launch.arguments = memcpy(words, launch.arguments, launch.arguments_size);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] += words[i] - (uintptr_t)recording.memory < recording.size ? distance : 0;
    bool was_free = built_emulate(kernel, &launch,
                                  region_of_range((uintptr_t)recording.memory + distance, recording.size), footprint);
    ARRAY_EACH (access, footprint->accesses)
        access->region.start -= distance;
    return was_free;
}

static void judge(int target, const struct kernel_launch *launch, struct kernel_footprint *footprint) {
    const char *mistake = find_mistake(footprint);
    char name[16];
    snprintf(name, sizeof name, "sm_%u", ARCHITECTURES[target]);
    if (verdict_on(footprint) > trial.worst[target])
        trial.worst[target] = verdict_on(footprint);
    if (mistake || getenv("SHOW_FOOTPRINTS"))
        print_launch(trial.kernel, name, launch, footprint);
    if (mistake)
        print_error("%s\n", mistake);
    trial.mistakes += mistake != NULL;
}

// The first place has a boundary of 4 GiB within the first buffer, so that its addresses carry. A pinned kernel uses
// more of a pointer than its alignment, so the recording holds only where it was made.
void case_launched(const uint32_t grid[3], const uint32_t block[3], const unsigned char *arguments, size_t size) {
    struct kernel_launch launch = {.arguments = arguments, .arguments_size = size};
    struct kernel_footprint footprint = {0};
    uint64_t near = (uintptr_t)recording.memory + CASE_REACH + 256 * (uint64_t)random_between(&trial.move_seed, 1, 8);
    const uint64_t distances[] = {starts_with(trial.kernel, "pinned_") ? 0 : (0x7e0000000000 - near) & -256ULL, 0};
    memcpy(launch.grid, grid, sizeof launch.grid);
    memcpy(launch.block, block, sizeof launch.block);
    assert_true(size <= ARGUMENTS_MAX);
    for (int target = 0; target < TARGETS; target++) {
        for (size_t i = 0; trial.emulated[target] && i < COUNT_OF(distances); i++) {
            free_moves += emulate_moved(trial.emulated[target], launch, distances[i], &footprint) && i;
            moves += i;
            judge(target, &launch, &footprint);
        }
    }
    kernel_footprint_free(&footprint);
}

// Where PTX gives bounds, emulation may only give a direction.
static void check_case(void **state) {
    const struct corpus_case *checked = *state;
    enum expectation expected = checked->optimised == EXPECT_BOUNDED ? EXPECT_OPEN : checked->optimised;
    const char *launches = getenv("LAUNCHES");
    if (!built_has_nvdisasm())
        skip();
    memset(&trial, 0, sizeof trial);
    trial.kernel = checked->kernel;
    trial.seed = trial.move_seed = hash_string(0, checked->kernel);
    for (int target = 0; target < TARGETS; target++)
        if (ARCHITECTURES[target] == 90 || built_has_code(&built, checked->kernel, ARCHITECTURES[target]))
            trial.emulated[target] = built_emulated(&built, checked->kernel, ARCHITECTURES[target]);
    for (long i = launches ? strtol(launches, NULL, 10) : LAUNCHES; i > 0; i--) {
        recording_reset();
        checked->run();
    }
    for (int target = 0; target < TARGETS; target++) {
        tallies[expected == EXPECT_SOUND][target][trial.worst[target]] += trial.emulated[target] != NULL;
        sass_kernel_free(trial.emulated[target]);
        if (trial.worst[target] > expected) {
            print_error("%s (sm_%u) is only %s\n", trial.kernel, ARCHITECTURES[target],
                        VERDICT_NAMES[trial.worst[target]]);
            trial.mistakes++;
        }
    }
    assert_int_equal(trial.mistakes, 0);
}

static void print_tallies(void) {
    for (int generated = 0; generated <= 1; generated++) {
        for (int target = 0; target < TARGETS; target++) {
            printf("# %s kernels, sm_%u:", generated ? "generated" : "written", ARCHITECTURES[target]);
            for (int verdict = 0; verdict < EXPECT_SOUND; verdict++)
                printf(" %u %s", tallies[generated][target][verdict], VERDICT_NAMES[verdict]);
            printf("\n");
        }
    }
    printf("# %u of %u launches on moved buffers cost nothing\n", free_moves, moves);
}

int main(int argc, char **argv) {
    struct CMUnitTest *tests = alloc_zeroed(cases.count * sizeof *tests);
    built = built_open("corpus-sass.fatbin");
    for (size_t i = 0; i < cases.count; i++) {
        tests[i] = (struct CMUnitTest){cases.items[i].kernel, check_case, .initial_state = &cases.items[i]};
        for (int target = 0; target < TARGETS && built_has_nvdisasm(); target++)
            built_expect(&built, cases.items[i].kernel, ARCHITECTURES[target]);
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    int failures = _cmocka_run_group_tests("corpus as machine code", tests, cases.count, NULL, NULL);
    print_tallies();
    built_close(&built);
    free(tests);
    return failures != 0;
}
