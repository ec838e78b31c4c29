// The machine code of features.cu against stated footprints, for each architecture that has all its features.
#include <string.h>

#include "base/text.h"
#include "unit/kernels/built.h"

#define P FAKE_POINTER

static const unsigned ARCHITECTURES[] = {90, 100, 120};

static struct built built;
static struct sass_kernel *emulated;
static struct kernel_footprint footprint;

static const struct stated FEATURES[] = {
    {"use_variables",
     3,
     32,
     {P(0), P(1)},
     "write p0+0:128; read p1+0:4; write managed_flag+0:4; read~ totals+0; atomic totals+32:12; read weights+8:16"},
    {"sine", 1, 8, {P(0)}, "read p0+0:64; write p0+0:64"},
    {"pipelined_copy", 2, 64, {P(0), 100}, "read p0+0:1600"},
    {"zero_filled_copy", 1, 64, {P(0), 503}, "read? p0+0:512"},
    {"matrix_tiles", 2, 32, {P(0), P(1), P(2)}, "write p0+0:256 8*1024; read p1+0:32 64*128; read p2+0:32 8*256"},
    {"sample_texture", 1, 8, {P(0), 1}, "write p0+0:32; read? texture at 8"},
    {"copy_surface", 1, 8, {1, 2}, "read? surface at 8; write? surface at 0"},
    {"copy_through_table", 1, 1, {P(0)}, "unknown: a tensor map"},
    {"follow_table", 1, 8, {P(0), P(1), 7}, "write p0+0:32; read p1+0:56; unknown: a pointer loaded from memory"},
    {"follow_table", 1, 8, {P(0), P(1), 0}, "write p0+0:32"},
    {"publish_pointer", 1, 1, {P(0), P(1)}, "write p0+0:8"},
    {"through_shared_pointer", 1, 8, {P(0), P(1)}, "read p1+0:4; unknown: a pointer loaded from memory"},
    {"call_pointer", 1, 1, {64, P(0), P(1)}, "unknown: a call of code that is not seen"},
    {"recurse", 1, 1, {P(0), 9}, "write p0+0:36"},
    {"harmless_calls", 1, 8, {P(0), P(1), 5}, "write p0+0:32"},
    // What is stored to the stack through a generic address is not followed.
    {"generic_addresses", 1, 8, {P(0), 1}, "write~ p0+0"},
    {"generic_addresses", 1, 8, {P(0), 0}, "write~ p0+0; write p0+32:4"},
    {"spin_on_volatile", 1, 1, {P(0), P(1)}, "read p0+0:4; write p1+0:4"},
    {"spin_on_acquire", 1, 1, {P(0), P(1)}, "read p0+0:4; write p1+0:4"},
    {"count_in_loop", 2, 64, {P(0), 7}, "atomic p0+0:4"},
    {"share_first_lanes_pointer", 1, 32, {P(0), P(1)}, "write p0+0:4; unknown: a pointer loaded from memory"},
    {"offset_from_loaded",
     1,
     1,
     {P(0), P(1)},
     "read p0+0:8; write~ p0+0; read p1+0:4; write~ p1+0; unknown: a pointer loaded from memory"},
    {"sum_three_members", 1, 8, {P(0), P(1)}, "write p0+0:32; read p1+0:12 8*16"},
    {"count_clusters", 4, 1, {P(0)}, "write p0+0:1024"},
    {"choose_in_memory", 1, 8, {P(0), 0}, "write p0+0:64; read? high+0:8; read? low+0:8"},
    {"choose_what_to_do", 1, 8, {P(0), 0}, "write p0+0:32; read gain+0:4"},
    {"delay_then_store", 1, 8, {P(0)}, "write p0+0:32"},
    {"overflowing_index", 5000000, 1024, {P(0)}, "write p0+0:4294967296"},
    {"huge_grid_stride", 132, 1024, {P(0), 1000000001}, "write p0+0:4000000004"},
};

static int by_place(const void *one, const void *other) {
    const struct kernel_access *a = one, *b = other;
    int names = strcmp(a->variable ? a->variable : "", b->variable ? b->variable : "");
    if (names)
        return names;
    return a->region.start != b->region.start
               ? (a->region.start > b->region.start) - (a->region.start < b->region.start)
               : (int)a->mode - (int)b->mode;
}

static bool launch_again(uint32_t blocks, uint32_t threads, const uint64_t words[16]) {
    struct kernel_launch shape = {{blocks, 1, 1}, {threads, 1, 1}, (const unsigned char *)words, 16 * sizeof *words};
    bool was_free = built_emulate(emulated, &shape, region_of_range(P(0), P(16) - P(0)), &footprint);
    if (footprint.accesses.count)
        qsort(footprint.accesses.items, footprint.accesses.count, sizeof *footprint.accesses.items, by_place);
    return was_free;
}

static void launch(unsigned architecture, const char *kernel, uint32_t blocks, uint32_t threads,
                   const uint64_t words[16]) {
    if (!built_has_nvdisasm())
        skip();
    sass_kernel_free(emulated);
    emulated = built_emulated(&built, kernel, architecture);
    launch_again(blocks, threads, words);
}

static void launch_on_pointers(unsigned architecture, const char *kernel) {
    launch(architecture, kernel, 1, 64, (const uint64_t[16]){P(0), P(1), P(2)});
}

static void features_have_their_stated_footprints(void **state) {
    unsigned wrong = 0, architecture = *(unsigned *)*state;
    for (const struct stated *stated = FEATURES; stated < FEATURES + COUNT_OF(FEATURES); stated++) {
        launch(architecture, stated->kernel, stated->blocks, stated->threads, stated->words);
        char *text = footprint_text(&footprint);
        if (strcmp(text, stated->footprint) != 0) {
            print_error("%s\n  is     %s\n  is not %s\n", stated->kernel, text, stated->footprint);
            wrong++;
        }
        free(text);
    }
    assert_int_equal(wrong, 0);
    if (architecture == 90) { // later ones find the barrier's memory by way of the cluster's size, which is not known
        launch_on_pointers(architecture, "synchronise_grid");
        assert_null(footprint.unknown);
    }
}

static void a_tensor_map_is_found_where_its_alignment_puts_it(void **state) {
    unsigned architecture = *(unsigned *)*state;
    launch(architecture, "tensor_copy", 1, 1, (const uint64_t[16]){0});
    char *text = footprint_text(&footprint);
    assert_string_equal(text, architecture == 90 ? "write? map at 48" : "write? map at 0");
    free(text);
}

static void signalling_is_told_from_counting(void **state) {
    unsigned architecture = *(unsigned *)*state;
    const char *const spinners[] = {"spin_on_volatile", "spin_on_acquire"};
    for (size_t i = 0; i < COUNT_OF(spinners); i++) {
        launch_on_pointers(architecture, spinners[i]);
        assert_true(footprint.signals && !footprint.system_fence && access_through(&footprint, 0)->polls);
        assert_false(access_through(&footprint, 1)->signals);
    }
    launch(architecture, "count_in_loop", 1, 64, (const uint64_t[16]){P(0), 9});
    assert_true(!footprint.signals && access_through(&footprint, 0)->signals && !access_through(&footprint, 0)->polls);
    launch_on_pointers(architecture, "tell_host");
    assert_true(footprint.signals && footprint.system_fence);
}

static void accesses_know_their_side_of_the_dependency_wait(void **state) {
    launch_on_pointers(*(unsigned *)*state, "wait_midway");
    assert_true(access_through(&footprint, 1)->before_dependency_wait);
    assert_false(access_through(&footprint, 0)->before_dependency_wait);
    launch_on_pointers(*(unsigned *)*state, "one_warp_waits");
    assert_false(access_through(&footprint, 0)->before_dependency_wait);
}

static void a_pointer_that_may_be_used_unseen_stays_suspect(void **state) {
    launch_on_pointers(*(unsigned *)*state, "through_shared_pointer");
    assert_true(is_opaque(&footprint, 0) && !is_opaque(&footprint, 8));
    launch_on_pointers(*(unsigned *)*state, "call_pointer");
    assert_true(is_opaque(&footprint, 8) && is_opaque(&footprint, 16));
    launch_on_pointers(*(unsigned *)*state, "publish_pointer");
    assert_int_equal(footprint.opaque_arguments.count, 0);
}

static void only_what_a_footprint_depends_on_costs_another_run(void **state) {
    launch(*(unsigned *)*state, "pipelined_copy", 2, 64, (const uint64_t[16]){P(0), 100});
    assert_true(launch_again(2, 64, (const uint64_t[16]){P(3) + 512, 100, P(1), 77}));
    assert_int_equal(access_through(&footprint, 0)->region.start, P(3) + 512);
    assert_false(launch_again(2, 64, (const uint64_t[16]){P(0), 101}));
    assert_false(launch_again(1, 64, (const uint64_t[16]){P(0), 101}));
    assert_int_equal(access_through(&footprint, 0)->region.width, 1024);
}

static void nothing_new_is_run_without_a_budget(void **state) {
    uint64_t words[16] = {P(0), 100};
    struct sass_launch same = {
        {{2, 1, 1}, {64, 1, 1}, (const unsigned char *)words, sizeof words}, &(struct sass_pointer){0}, 1};
    launch(*(unsigned *)*state, "pipelined_copy", 2, 64, words);
    assert_true(sass_evaluate(emulated, &same, &(int64_t){0}, &footprint));
    words[1]++;
    assert_false(sass_evaluate(emulated, &same, &(int64_t){0}, &footprint));
}

// No two of its threads' addresses differ evenly, so each runs alone.
static void a_launch_past_its_budget_keeps_a_sure_sample_and_the_directions(void **state) {
    launch(*(unsigned *)*state, "scatter_by_hash", 100000, 256, (const uint64_t[16]){P(0), P(1)});
    bool open[2] = {false}, sure_at_end = false;
    ARRAY_EACH (access, footprint.accesses) {
        assert_int_equal(access->mode, access->argument ? ACCESS_READ : ACCESS_WRITE);
        open[access->argument] |= access->extent == EXTENT_OPEN;
        sure_at_end |= access->extent == EXTENT_TIGHT && region_end(&access->region) == P(1) + 4 * 256 * 100000ULL;
    }
    assert_true(footprint.sampled && !footprint.unknown && open[0] && open[1] && sure_at_end);
}

int main(void) {
    static const struct CMUnitTest kinds[] = {
        cmocka_unit_test(features_have_their_stated_footprints),
        cmocka_unit_test(a_tensor_map_is_found_where_its_alignment_puts_it),
        cmocka_unit_test(signalling_is_told_from_counting),
        cmocka_unit_test(accesses_know_their_side_of_the_dependency_wait),
        cmocka_unit_test(a_pointer_that_may_be_used_unseen_stays_suspect),
        cmocka_unit_test(only_what_a_footprint_depends_on_costs_another_run),
        cmocka_unit_test(nothing_new_is_run_without_a_budget),
        cmocka_unit_test(a_launch_past_its_budget_keeps_a_sure_sample_and_the_directions),
    };
    ARRAY(struct CMUnitTest) tests = {0};
    built = built_open("features-sass.fatbin");
    for (const unsigned *architecture = ARCHITECTURES; architecture < ARCHITECTURES + COUNT_OF(ARCHITECTURES);
         architecture++) {
        if (*architecture != 90 && !built_has_code(&built, "sine", *architecture))
            continue;
        for (size_t i = 0; i < COUNT_OF(FEATURES) && built_has_nvdisasm(); i++)
            built_expect(&built, FEATURES[i].kernel, *architecture);
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            ARRAY_PUSH(tests, (struct CMUnitTest){alloc_format("%s on sm_%u", kinds[i].name, *architecture),
                                                  kinds[i].test_func, .initial_state = (void *)architecture});
    }
    int failures = _cmocka_run_group_tests("features as machine code", tests.items, tests.count, NULL, NULL);
    ARRAY_EACH (test, tests)
        free((char *)test->name);
    ARRAY_FREE(tests);
    sass_kernel_free(emulated);
    kernel_footprint_free(&footprint);
    built_close(&built);
    return failures != 0;
}
