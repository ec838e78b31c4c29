// The kernels of features.cu and libraries.cu against stated footprints.
#include <string.h>

#include "base/text.h"
#include "kernel/image/fatbin.h"
#include "unit/kernels/built.h"
#include "unit/kernels/moved.h"

#define P FAKE_POINTER

enum { OPTIMISED, DEBUG, LIBRARIES, BUILDS };
enum { ROUNDS_OF_MOVES = 10 };

static struct built builds[BUILDS];
static struct kernel_summary *summary;
static struct kernel_footprint footprint;

static const struct stated FEATURES[] = {
    {"use_variables",
     3,
     32,
     {P(0), P(1)},
     "write managed_flag+0:4; read? totals+0:256; atomic totals+32:12; read weights+8:16; write p0+0:128; read p1+0:4"},
    {"sine", 1, 8, {P(0)}, "read p0+0:64; write p0+0:64"},
    {"pipelined_copy", 2, 64, {P(0), 100}, "read p0+0:1600"},
    {"zero_filled_copy", 1, 64, {P(0), 503}, "read p0+0:503"},
    {"bulk_copies", 3, 32, {P(0), P(1), P(2), 512}, "write p0+0:1536; atomic p1+0:64; read p2+0:512 3*1024"},
    {"matrix_tiles", 2, 32, {P(0), P(1), P(2)}, "write p0+0:256 8*1024; read p1+0:32 64*128; read p2+0:32 8*256"},
    {"tensor_copy", 1, 1, {P(0)}, "write? map at 0"},
    {"sample_texture", 1, 8, {P(0), 1}, "write p0+0:32; read? texture at 8"},
    {"copy_surface", 1, 8, {1, 2}, "read? surface at 8; write? surface at 0"},
    {"copy_through_table", 1, 1, {P(0)}, "unknown: a tensor map"},
    {"print_strings", 1, 1, {P(0), P(1), P(2)}, "read p0+0:1; read~ p0+0; read~ p2+0"},
    {"follow_table", 1, 8, {P(0), P(1), 7}, "write p0+0:32; read p1+0:56; unknown: a pointer loaded from memory"},
    {"follow_table", 1, 8, {P(0), P(1), 0}, "write p0+0:32"},
    {"publish_pointer", 1, 1, {P(0), P(1)}, "write p0+0:8"},
    {"through_shared_pointer", 1, 8, {P(0), P(1)}, "read p1+0:4; unknown: a pointer loaded from memory"},
    {"call_pointer", 1, 1, {64, P(0), P(1)}, "write p1+0:4; unknown: an indirect call"},
    {"recurse", 1, 1, {P(0), 9}, "write p0+0:4; unknown: a recursive or intricate function"},
    {"harmless_calls", 1, 8, {P(0), P(1), 5}, "write p0+0:32"},
    {"generic_addresses", 1, 8, {P(0), 1}, "write p0+400:32"},
    {"generic_addresses", 1, 8, {P(0), 0}, "write p0+32:4; write p0+400:32"},
    {"spin_on_volatile", 1, 1, {P(0), P(1)}, "read p0+0:4; write p1+0:4"},
    {"spin_on_acquire", 1, 1, {P(0), P(1)}, "read p0+0:4; write p1+0:4"},
    {"tail_launch", 1, 1, {P(0)}, ""},
    {"sum_three_members", 1, 8, {P(0), P(1)}, "write p0+0:32; read p1+0:12 8*16"},
    {"synchronise_grid", 2, 1, {P(0)}, "write p0+0:8; write p0+8:8"},
    {"count_clusters", 4, 1, {P(0)}, "write p0+0:1024"},
    {"choose_variable", 1, 8, {P(0), 1}, "read front+0:4; write p0+0:32"},
    {"choose_variable", 1, 8, {P(0), 0}, "read back+0:4; write p0+0:32"},
    {"choose_in_memory", 1, 8, {P(0), 0}, "read low+0:8; write p0+0:64"},
    {"choose_what_to_do", 1, 8, {P(0), 0}, "read gain+0:4; write p0+0:32"},
    {"delay_then_store", 1, 8, {P(0)}, "write p0+0:32"},
    {"overflowing_index", 5000000, 1024, {P(0)}, "write p0+0:4294967296"},
    {"huge_grid_stride", 132, 1024, {P(0), 5000000001}, "write p0+0:20000000004"},
};

// The layouts and launch shapes of the library's own kernels are those of the CCCL in CUDA 13.
static const struct stated LIBRARY_KERNELS[] = {
    {"block_sum", 3, 128, {P(0), P(1), 1301}, "write p0+0:12; read p1+0:5204"},
    // This store reads its count back from shared memory.
    {"block_prefix_sum", 3, 128, {P(0), P(1), 1301}, "write? p0+0:6144; read p1+0:5204"},
    {"block_sort", 3, 128, {P(0), P(1)}, "write p0+0:6144; read p1+0:6144"},
    {"block_sort", 3, 128, {P(0) + 4, P(1) + 4}, "write p0+4:6144; read p1+4:6144"},
    {"6__fill7functor", 20, 256, {10001, P(0), 7}, "write p0+0:40004"},
    {"15negate_in_place", 20, 256, {10001, P(0)}, "read p0+0:80008; write p0+0:80008"},
    {"18DeviceReduceKernel",
     6,
     256,
     {P(0), P(1), 100001, [5] = 100001 | 6ULL << 32},
     "read p0+0:400004; write p1+0:24"},
    {"28DeviceReduceSingleTileKernel", 1, 256, {P(0), P(1), 3001}, "read p0+0:12004; write p1+0:4"},
    {"28DeviceReduceSingleTileKernel", 1, 256, {P(0) + 4, P(1), 50001}, "read p0+4:200004; write p1+0:4"},
};

static void check_cache(const struct kernel_launch *launched) {
    struct footprint_cache *cache = footprint_cache_create();
    struct hit_tally tally = {0};
    uint64_t seed = 0;
    tally_hits(cache, summary, launched, region_of_range(P(0), P(16) - P(0)), &tally);
    check_moves(cache, summary, launched, ROUNDS_OF_MOVES, &seed);
    footprint_cache_free(cache);
    assert_int_equal(tally.hits, tally.pointers);
}

static void launch(int build, const char *kernel, uint32_t blocks, uint32_t threads, const uint64_t words[16]) {
    kernel_summary_free(summary);
    summary = built_analyse(&builds[build], kernel);
    struct kernel_launch launched = {{blocks, 1, 1}, {threads, 1, 1}, (const unsigned char *)words, 16 * sizeof *words};
    kernel_evaluate(summary, &launched, &footprint);
    check_cache(&launched);
}

static void launch_on_pointers(int build, const char *kernel) {
    launch(build, kernel, 1, 64, (const uint64_t[16]){P(0), P(1), P(2)});
}

static bool matches(int build, const char *kernel, const struct stated *stated) {
    launch(build, kernel, stated->blocks, stated->threads, stated->words);
    char *text = footprint_text(&footprint);
    bool same = strcmp(text, stated->footprint) == 0;
    if (!same)
        print_error("%s%s\n  is     %s\n  is not %s\n", stated->kernel, build == DEBUG ? " (-G)" : "", text,
                    stated->footprint);
    free(text);
    return same;
}

static void features_have_their_stated_footprints(void **state) {
    unsigned wrong = 0;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(FEATURES); i++)
        for (int build = OPTIMISED; build <= DEBUG; build++)
            wrong += !matches(build, FEATURES[i].kernel, &FEATURES[i]);
    assert_int_equal(wrong, 0);
}

static char *kernel_with_in_name(const char *ptx, const char *part) {
    for (const char *entry = ptx; (entry = strstr(entry, ".entry "));) {
        entry += strlen(".entry ");
        char *name = alloc_format("%.*s", (int)strcspn(entry, "("), entry);
        if (strstr(name, part))
            return name;
        free(name);
    }
    fail_msg("no kernel has %s in its name", part);
    abort();
}

static void library_kernels_have_their_stated_footprints(void **state) {
    fatbin_entries entries = {0};
    unsigned wrong = 0;
    (void)state;
    assert_true(fatbin_list(builds[LIBRARIES].bytes, builds[LIBRARIES].size, &entries));
    char *ptx = fatbin_unpack(&entries.items[0]);
    for (size_t i = 0; i < COUNT_OF(LIBRARY_KERNELS); i++) {
        char *name = kernel_with_in_name(ptx, LIBRARY_KERNELS[i].kernel);
        wrong += !matches(LIBRARIES, name, &LIBRARY_KERNELS[i]);
        free(name);
    }
    free(ptx);
    ARRAY_FREE(entries);
    assert_int_equal(wrong, 0);
}

static void pointers_that_escape_are_opaque(void **state) {
    int build = *(int *)*state;
    launch_on_pointers(build, "call_pointer");
    assert_true(is_opaque(&footprint, 8) && !is_opaque(&footprint, 16));
    launch_on_pointers(build, "through_shared_pointer");
    assert_true(is_opaque(&footprint, 0) && !is_opaque(&footprint, 8));
    launch_on_pointers(build, "copy_through_table");
    assert_true(is_opaque(&footprint, 0));
    launch_on_pointers(build, "copy_bulky_struct"); // unoptimised, this copies in a loop of bytes
    assert_true(footprint.unknown ? is_opaque(&footprint, 0) : access_through(&footprint, 0)->extent == EXTENT_TIGHT);
    launch_on_pointers(build, "publish_pointer");
    assert_int_equal(footprint.opaque_arguments.count, 0);
}

// The offsets are those that ptxas gives the struct for sm_80, sm_90 and sm_100.
static void an_overaligned_argument_is_found_where_the_driver_puts_it(void **state) {
    kernel_summary_free(summary);
    summary = built_analyse(&builds[*(int *)*state], "after_aligned_struct");
    for (uint32_t offset = 32; offset <= 64; offset += 16) {
        uint64_t words[32] = {P(0)};
        words[offset / 8 + 1] = 5;
        struct kernel_launch launched = {{1, 1, 1}, {1, 1, 1}, (const unsigned char *)words, offset + 128 + 16};
        kernel_evaluate(summary, &launched, &footprint);
        assert_int_equal(access_through(&footprint, 0)->region.start, P(0) + 20);
        assert_true(is_opaque(&footprint, offset + 128) && !is_opaque(&footprint, 0));
        launched.arguments_size = sizeof words;
        kernel_evaluate(summary, &launched, &footprint);
        assert_true(is_opaque(&footprint, 0) && !footprint.accesses.count);
    }
}

static void spinning_is_polling(void **state) {
    const char *const kernels[] = {"spin_on_volatile", "spin_on_acquire"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        launch_on_pointers(*(int *)*state, kernels[i]);
        assert_true(footprint.signals && !footprint.system_fence);
        assert_true(access_through(&footprint, 0)->signals && access_through(&footprint, 0)->polls);
        assert_false(access_through(&footprint, 1)->signals || access_through(&footprint, 1)->polls);
    }
}

static void counting_orders_nothing(void **state) {
    launch(*(int *)*state, "count_in_loop", 1, 1, (const uint64_t[16]){P(0), 9});
    assert_true(access_through(&footprint, 0)->signals);
    assert_false(access_through(&footprint, 0)->polls || footprint.signals);
}

static void fences_and_graph_launches_are_noted(void **state) {
    launch_on_pointers(*(int *)*state, "tell_host");
    assert_true(footprint.system_fence && footprint.signals && !footprint.launches_graph);
    launch_on_pointers(*(int *)*state, "tail_launch");
    assert_true(footprint.launches_graph && !footprint.system_fence);
}

static void accesses_know_their_side_of_the_dependency_wait(void **state) {
    launch_on_pointers(*(int *)*state, "wait_midway");
    assert_true(access_through(&footprint, 1)->before_dependency_wait);
    assert_false(access_through(&footprint, 0)->before_dependency_wait ||
                 access_through(&footprint, 2)->before_dependency_wait);
    launch_on_pointers(*(int *)*state, "one_warp_waits");
    assert_false(access_through(&footprint, 1)->before_dependency_wait);
    launch_on_pointers(*(int *)*state, "delay_then_store");
    assert_true(access_through(&footprint, 0)->before_dependency_wait);
}

static void lines_are_the_users_own(void **state) {
    static const uint32_t LINES[] = {1000, 2001, 2000};
    launch_on_pointers(*(int *)*state, "lines");
    for (int argument = 0; argument < 3; argument++) {
        assert_true(ends_with(access_through(&footprint, argument)->file, "features.cu"));
        assert_int_equal(access_through(&footprint, argument)->line, LINES[argument]);
    }
    launch(LIBRARIES, "block_sum", 1, 128, (const uint64_t[16]){P(0), P(1), 100});
    assert_true(ends_with(access_through(&footprint, 1)->file, "libraries.cu"));
}

int main(void) {
    static int optimised = OPTIMISED, debug = DEBUG;
#define IN_BOTH_BUILDS(test)                         \
    {#test, test, .initial_state = &optimised}, {    \
#test " (-G)", test, .initial_state = &debug \
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(features_have_their_stated_footprints),
        cmocka_unit_test(library_kernels_have_their_stated_footprints),
        IN_BOTH_BUILDS(pointers_that_escape_are_opaque),
        IN_BOTH_BUILDS(an_overaligned_argument_is_found_where_the_driver_puts_it),
        IN_BOTH_BUILDS(spinning_is_polling),
        IN_BOTH_BUILDS(counting_orders_nothing),
        IN_BOTH_BUILDS(fences_and_graph_launches_are_noted),
        IN_BOTH_BUILDS(accesses_know_their_side_of_the_dependency_wait),
        IN_BOTH_BUILDS(lines_are_the_users_own),
    };
    builds[OPTIMISED] = built_open("features.fatbin");
    builds[DEBUG] = built_open("features-debug.fatbin");
    builds[LIBRARIES] = built_open("libraries.fatbin");
    int failures = cmocka_run_group_tests_name("kernel features", tests, NULL, NULL);
    for (int build = 0; build < BUILDS; build++)
        built_close(&builds[build]);
    kernel_summary_free(summary);
    kernel_footprint_free(&footprint);
    return failures != 0;
}
