// The parts of the measuring probe that need no GPU: folding, the choice of kernels, and the reader of cubins.
#include <glob.h>
#include <stdio.h>

#include "cuda/closed.h"
#include "live/measuring.h"
#include "measure/folding.h"
#include "measure/machine_code.h"
#include "protocol/digest.h"
#include "protocol/variables.h"
#include "support/check.h"
#include "support/random.h"

enum { PAGES = 8, UNITS = PAGES * PAGE_BITS, TAG = 5, TRIALS = 300 };
static const uint64_t FIRST_UNIT = 0x7f0000000000 >> 4;

static bool touched[UNITS];
static ARRAY(struct harvested_page) entries;
static struct folded folded;

// As the harvest kernel would, with the pages out of order.
static void harvest(uint32_t tag, enum access_mode mode, uint32_t unit_shift) {
    for (size_t page = PAGES; page-- > 0;) {
        struct harvested_page bits[ENTRIES_OF_BITS] = {0};
        uint32_t first = PAGE_BITS, end = 0, count = 0;
        for (uint32_t bit = 0; bit < PAGE_BITS; bit++) {
            if (!touched[page * PAGE_BITS + bit])
                continue;
            ((unsigned char *)bits)[bit / 8] |= 1 << bit % 8;
            first = count++ ? first : bit;
            end = bit + 1;
        }
        uint64_t key = page_key(tag, access_class(mode, unit_shift), FIRST_UNIT + page * PAGE_BITS);
        if (count)
            ARRAY_PUSH(entries, (struct harvested_page){key, first, first + count == end ? end : 0});
        for (size_t i = 0; count && first + count != end && i < ENTRIES_OF_BITS; i++)
            ARRAY_PUSH(entries, bits[i]);
    }
    memset(touched, 0, sizeof touched);
}

static void fold_harvest(void) {
    fold_pages(entries.items, entries.count, &folded);
    entries.count = 0;
}

static void paint(bool *units, const struct region *region, uint64_t start, int step) {
    for (uint64_t i = 0; step >= 0 && (i == 0 || i < region->steps[step].count); i++)
        paint(units, region, start + i * region->steps[step].stride, step - 1);
    for (uint64_t at = start; step < 0 && at < start + region->width; at++) {
        assert_in_range(at, 0, UNITS - 1);
        units[at] = true;
    }
}

static void touch(struct region region) {
    paint(touched, &region, region.start, REGION_STEPS - 1);
}

// Returns how many regions it took.
static size_t check_folding(void) {
    static bool expected[UNITS], exact[UNITS], bounded[UNITS];
    memcpy(expected, touched, sizeof touched);
    memset(exact, 0, sizeof exact);
    memset(bounded, 0, sizeof bounded);
    harvest(TAG, ACCESS_WRITE, 0);
    fold_harvest();
    ARRAY_EACH (operand, folded.operands)
        paint(operand->flags & OPERAND_SCATTERED ? bounded : exact, &operand->region,
              operand->region.start - FIRST_UNIT, REGION_STEPS - 1);
    for (size_t unit = 0; unit < UNITS; unit++)
        if (expected[unit] ? !exact[unit] && !bounded[unit] : exact[unit])
            fail_msg("unit %zu was %s", unit, expected[unit] ? "lost" : "never touched");
    return folded.operands.count;
}

TEST(regular_shapes_take_few_regions) {
    touch(region_of_range(100, 3 * PAGE_BITS));
    assert_int_equal(check_folding(), 1);
    touch((struct region){1, 1, {{2, UNITS / 2}}});
    assert_int_equal(check_folding(), 1);
    touch((struct region){7, 3, {{10, 9}, {200, 8}, {5000, 12}}});
    assert_int_equal(check_folding(), 1);
    touch((struct region){0, 4, {{24, 2000}}});
    touch((struct region){8, 8, {{24, 2000}}});
    assert_int_equal(check_folding(), 2);
}

TEST(regions_hold_exactly_the_bytes_touched) {
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int shapes = random_between(&seed, 1, 12); shapes > 0; shapes--) {
            struct region region = {random_between(&seed, 0, UNITS / 2), .width = random_between(&seed, 1, 70)};
            for (int step = 0; step < REGION_STEPS; step++)
                region.steps[step] = (struct region_step){random_between(&seed, 1, 900), random_between(&seed, 1, 6)};
            touch(region);
        }
        assert_in_range(check_folding(), 1, EXACT_REGIONS_MAX);
    }
}

TEST(scattered_bytes_end_in_bounds) {
    uint64_t seed = 2;
    for (size_t unit = 0; unit < UNITS; unit++)
        touched[unit] = random_between(&seed, 0, 3) == 0;
    assert_int_equal(check_folding(), EXACT_REGIONS_MAX + 1);
    assert_int_equal(folded.operands.items[EXACT_REGIONS_MAX].flags, OPERAND_SCATTERED);
}

TEST(kernels_modes_and_units_stay_apart) {
    touch(region_of_range(2, 3));
    harvest(TAG + 1, ACCESS_READ, 4);
    touch(region_of_range(5, 1));
    harvest(TAG, ACCESS_ATOMIC, 2);
    fold_harvest();
    assert_int_equal(folded.operands.count, 2);
    const struct operand_item *atomic = &folded.operands.items[0], *read = &folded.operands.items[1];
    assert_true(folded.tags.items[0] == TAG && atomic->mode == ACCESS_ATOMIC);
    assert_true(atomic->region.start == (FIRST_UNIT + 5) * 4 && atomic->region.width == 4);
    assert_true(folded.tags.items[1] == TAG + 1 && read->mode == ACCESS_READ);
    assert_true(read->region.start == (FIRST_UNIT + 2) * 16 && read->region.width == 48);
}

TEST(asynchronous_copies_are_marked_reads) {
    touch(region_of_range(2, 3));
    harvest(TAG, MODE_OF_ASYNC_COPY, 4);
    fold_harvest();
    assert_int_equal(folded.operands.count, 1);
    assert_true(folded.tags.items[0] == TAG && folded.operands.items->mode == ACCESS_READ);
    assert_true(folded.operands.items->flags == OPERAND_COPIED_ASYNC && folded.operands.items->region.width == 48);
}

TEST(closed_kernels_are_told_from_users_of_their_headers) {
    assert_true(closed_kernel_name("sm90_xmma_gemm_f32f32_tf32f32_f32_tn_n"));
    assert_true(closed_kernel_name("_ZN5cudnn3ops14activation_fwdEv"));
    assert_true(closed_kernel_name("_ZN7cutlass7Kernel2I43cutlass_80_simt_sgemm_128x64_8x5_nn_align1EEvNT_6ParamsE"));
    assert_true(closed_kernel_communicates("_Z22ncclDevKernel_SendRecvv"));
    assert_false(closed_kernel_name("_Z4drawP17curandStateXORWOWPf"));
    assert_false(closed_kernel_name("_ZN7cutlass13device_kernelI6MyGemmEEvNT_6ParamsE"));
    assert_false(closed_kernel_name("_ZN2at6native11cudnn_helperEv"));
}

TEST(a_table_spells_its_size) {
    for (uint64_t lowest = 4096; lowest < 4096 + PLACEMENT_PERIOD; lowest += PLACEMENT_STEP) {
        uint64_t place = table_place(lowest, MOST_SLOTS_SHIFT);
        assert_in_range(place, lowest, lowest + PLACEMENT_PERIOD - 1);
        assert_int_equal(table_slots_shift((struct table_slot *)place), MOST_SLOTS_SHIFT);
    }
}

static struct selection select_pattern(const char *pattern) {
    setenv(MEASURE_PATTERN_VARIABLE, pattern, true);
    return selection_of_environment();
}

static bool matches(const char *pattern, const char *mangled) {
    struct selection selection = select_pattern(pattern);
    bool found = selection_has(&selection, mangled);
    selection_free(&selection);
    return found;
}

TEST(a_pattern_matches_anywhere_in_a_name) {
    static const char name[] = "_ZN6solver5relaxIfEEvPT_";
    assert_true(matches("*", name) && matches("relax", name) && matches("solver::re?ax", name) && matches(name, name));
    assert_false(matches("gemm", name) || matches("relax::solver", name));
}

TEST(a_list_selects_just_its_names) {
    char digests[3 * NAME_DIGEST_DIGITS + 1];
    snprintf(digests, sizeof digests, "%08x%08x%08x", name_digest("a"), name_digest("b"), name_digest("c"));
    unsetenv(MEASURE_PATTERN_VARIABLE);
    setenv(MEASURE_DIGESTS_VARIABLE, digests, true);
    struct selection selection = selection_of_environment();
    assert_true(selection_has(&selection, "a") && selection_has(&selection, "b") && selection_has(&selection, "c"));
    assert_false(selection_has(&selection, "ab"));
    selection_free(&selection);
}

TEST(thousands_of_long_names_fit_in_the_environment) {
    enum { NAMES = 10000, VARIABLE_SIZE_MAX = 128 << 10 };
    static char *names[NAMES];
    char *availability;
    setenv(SANITIZER_VARIABLE, "/dev/null", true);
    bool has_probe = measuring_available(&availability);
    free(availability);
    if (!has_probe)
        skip();
    for (int i = 0; i < NAMES; i++)
        names[i] = alloc_format("_Z%0900d", i);
    assert_null(measuring_prepare(NULL, (const char *const *)names, NAMES - 1));
    const char *digests = getenv(MEASURE_DIGESTS_VARIABLE);
    assert_in_range(strlen(digests ? digests : ""), 1, VARIABLE_SIZE_MAX);
    struct selection selection = selection_of_environment();
    for (int i = 0; i < NAMES; i++) {
        assert_int_equal(selection_has(&selection, names[i]), i < NAMES - 1);
        free(names[i]);
    }
    selection_free(&selection);
}

static const struct expected_traits {
    const char *kernel;
    uint32_t traits;
    int since; // the first architecture that has it
} expectations[] = {
    {"plain_copy", 0, 0},
    {"plain_count", 0, 0},
    {"plain_generic", 0, 0},
    {"plain_async_copy", 0, 80},
    {"padded_async_copy", ACCESSES_PADS_READS, 80},
    {"signals_poll", ACCESSES_MAY_SIGNAL | ACCESSES_MAY_POLL, 0},
    {"signals_acquire", ACCESSES_MAY_SIGNAL | ACCESSES_MAY_POLL, 0},
    {"signals_set", ACCESSES_MAY_SIGNAL, 0},
    {"signals_fence", ACCESSES_MAY_SIGNAL, 0},
    {"hidden_fetch", ACCESSES_HIDDEN, 0},
    {"hidden_sample", ACCESSES_HIDDEN, 0},
    {"hidden_gather", ACCESSES_HIDDEN, 0},
    {"hidden_gradient", ACCESSES_HIDDEN, 0},
    {"hidden_surface_read", ACCESSES_HIDDEN, 0},
    {"hidden_surface_write", ACCESSES_HIDDEN, 0},
    {"hidden_surface_add", ACCESSES_HIDDEN, 0},
    {"hidden_bulk_load", ACCESSES_HIDDEN, 90},
    {"hidden_bulk_store", ACCESSES_HIDDEN, 90},
    {"hidden_bulk_add", ACCESSES_HIDDEN, 90},
    {"hidden_tensor_load", ACCESSES_HIDDEN, 90},
    {"hidden_tensor_store", ACCESSES_HIDDEN, 90},
    {"hidden_tensor_add", ACCESSES_HIDDEN, 90},
};

static glob_t cubins;

static size_t read_cubin(size_t index, char *bytes, size_t capacity) {
    FILE *file = fopen(cubins.gl_pathv[index], "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, capacity, file);
    fclose(file);
    assert_in_range(size, 1, capacity - 1);
    return size;
}

static char cubin[1 << 20];

TEST(machine_code_shows_hidden_accesses_and_signals) {
    struct selection all = select_pattern("*");
    for (size_t i = 0; i < cubins.gl_pathc; i++) {
        machine_kernel_list kernels = {0};
        long architecture = strtol(strrchr(cubins.gl_pathv[i], '_') + 1, NULL, 10);
        assert_true(machine_code_read(cubin, read_cubin(i, cubin, sizeof cubin), false, &all, &kernels));
        for (const struct expected_traits *one = expectations; one < expectations + COUNT_OF(expectations); one++) {
            const struct machine_kernel *kernel = machine_code_find(&kernels, one->kernel);
            if (architecture < one->since ? kernel != NULL : !kernel || kernel->traits != one->traits)
                fail_msg("%s is misread in %s", one->kernel, cubins.gl_pathv[i]);
        }
        ARRAY_FREE(kernels);
    }
    selection_free(&all);
}

TEST(a_closed_cubin_is_judged_by_its_architecture_alone) {
    struct selection all = select_pattern("*");
    for (size_t i = 0; i < cubins.gl_pathc; i++) {
        machine_kernel_list kernels = {0};
        long architecture = strtol(strrchr(cubins.gl_pathv[i], '_') + 1, NULL, 10);
        assert_true(machine_code_read(cubin, read_cubin(i, cubin, sizeof cubin), true, &all, &kernels));
        assert_true(kernels.count > 1);
        ARRAY_EACH (kernel, kernels)
            assert_int_equal(kernel->traits, ACCESSES_CODE_UNREAD | (architecture >= 90 ? ACCESSES_HIDDEN : 0));
        ARRAY_FREE(kernels);
    }
    selection_free(&all);
}

TEST(only_selected_kernels_are_listed) {
    struct selection some = select_pattern("plain_co"), none = select_pattern("absent");
    machine_kernel_list kernels = {0};
    size_t size = read_cubin(0, cubin, sizeof cubin);
    assert_true(machine_code_read(cubin, size, false, &none, &kernels));
    assert_int_equal(kernels.count, 0);
    assert_true(machine_code_read(cubin, size, false, &some, &kernels));
    assert_int_equal(kernels.count, 2);
    assert_false(machine_code_read(cubin, size / 2, false, &some, &kernels));
    assert_false(machine_code_read(NULL, 0, false, &some, &kernels));
    ARRAY_FREE(kernels);
    selection_free(&some);
    selection_free(&none);
}

int main(int argc, char **argv) {
    const struct CMUnitTest plain[] = {
        cmocka_unit_test(regular_shapes_take_few_regions),
        cmocka_unit_test(regions_hold_exactly_the_bytes_touched),
        cmocka_unit_test(scattered_bytes_end_in_bounds),
        cmocka_unit_test(kernels_modes_and_units_stay_apart),
        cmocka_unit_test(asynchronous_copies_are_marked_reads),
        cmocka_unit_test(closed_kernels_are_told_from_users_of_their_headers),
        cmocka_unit_test(a_table_spells_its_size),
        cmocka_unit_test(a_pattern_matches_anywhere_in_a_name),
        cmocka_unit_test(a_list_selects_just_its_names),
        cmocka_unit_test(thousands_of_long_names_fit_in_the_environment),
    };
    const struct CMUnitTest compiled[] = {
        cmocka_unit_test(machine_code_shows_hidden_accesses_and_signals),
        cmocka_unit_test(a_closed_cubin_is_judged_by_its_architecture_alone),
        cmocka_unit_test(only_selected_kernels_are_listed),
    };
    char *pattern = alloc_format("%s.sm_*.cubin", argc ? argv[0] : "");
    int failures = cmocka_run_group_tests(plain, NULL, NULL);
    if (glob(pattern, 0, NULL, &cubins) == 0)
        failures += cmocka_run_group_tests(compiled, NULL, NULL);
    else
        puts("# skip  the reader of cubins: no nvcc has compiled any");
    free(pattern);
    return failures != 0;
}
