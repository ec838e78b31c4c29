// The footprint cache: when it hits, and that it never differs from an evaluation.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "support/fill_ptx.h"
#include "unit/kernels/moved.h"

enum { ROUNDS = 1500 };

static const uint64_t A = 0x7f0000000000, B = 0x7f0000001000, FAR = 0x1234500000;

static struct footprint_cache *cache;
static struct kernel_summary *summary;

static int forget_kernel(void **state) {
    (void)state;
    footprint_cache_free(cache);
    kernel_summary_free(summary);
    cache = NULL;
    summary = NULL;
    return 0;
}

static void analyse(const char *ptx, const char *name) {
    const char *why_not;
    forget_kernel(NULL);
    cache = footprint_cache_create();
    summary = kernel_analyse(ptx, strlen(ptx), name, &why_not);
    assert_non_null(summary);
}

// In the body, %a and %b are the first two words of the parameter `words`, %i is the thread and %u is unknown.
static void analyse_with(const char *parameters, const char *body) {
    char *ptx = alloc_format(".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k(%s) {\n"
                             ".reg .b64 %%a, %%b, %%i, %%u, %%x, %%y; .reg .b32 %%r; .reg .pred %%q;\n"
                             "ld.param.u64 %%a, [words]; ld.param.u64 %%b, [words+8];\n"
                             "mov.u32 %%r, %%tid.x; cvt.u64.u32 %%i, %%r; mov.u64 %%u, %%clock64;\n%s\nret;\n}",
                             parameters, body);
    analyse(ptx, "k");
    free(ptx);
}

static void analyse_body(const char *body) {
    analyse_with(".param .align 8 .b8 words[24]", body);
}

static struct kernel_launch launch_of(const uint64_t *words, size_t size) {
    return (struct kernel_launch){{1, 1, 1}, {64, 1, 1}, (const unsigned char *)words, size};
}

static bool hits(uint64_t a, uint64_t b) {
    const uint64_t words[] = {a, b, 0};
    struct kernel_launch launch = launch_of(words, sizeof words);
    return check_cached(cache, summary, &launch);
}

static void a_plain_kernel_hits_with_any_pointer(void **state) {
    (void)state;
    analyse(FILL_PTX, "fill");
    assert_false(hits(A, 0));
    assert_true(hits(A, 0));
    assert_true(hits(B + 1, 77));
    assert_true(hits(LEAST_POINTER, 0));
    assert_true(hits(GREATEST_POINTER, 0));
    assert_false(hits(LEAST_POINTER - 1, 0));
    assert_false(hits(GREATEST_POINTER + 1, 0));
    assert_false(hits(0, 0));
    assert_true(hits(0, 0));
    assert_true(hits(A + FAR, 0));
}

static void each_shape_and_size_has_its_own_entry(void **state) {
    (void)state;
    analyse(FILL_PTX, "fill");
    for (int again = 0; again <= 1; again++) {
        for (size_t i = 0; i < 8; i++) {
            struct kernel_launch launch = launch_of(&A, i == 7 ? 7 : 8);
            if (i < 6)
                (i < 3 ? launch.grid : launch.block)[i % 3]++;
            assert_int_equal(check_cached(cache, summary, &launch), again);
        }
    }
}

static void aliased_arguments_move_apart(void **state) {
    (void)state;
    analyse_body("st.u32 [%a], 0; st.u32 [%b+4], 0;");
    assert_false(hits(A, A));
    assert_true(hits(A, B));
    assert_true(hits(B, A));
}

static void a_null_test_keeps_both_outcomes(void **state) {
    (void)state;
    analyse_body("setp.ne.u64 %q, %b, 0; @%q st.u8 [%b], 0; st.u8 [%a], 0;");
    assert_false(hits(A, 0));
    assert_false(hits(A, B));
    assert_true(hits(B, 0));
    assert_true(hits(B, A));
}

static void an_alignment_test_keys_on_the_bits_tested(void **state) {
    (void)state;
    analyse_body("or.b64 %x, %a, %b; cvt.u32.u64 %r, %x; and.b32 %r, %r, 15; setp.eq.u32 %q, %r, 0;"
                 "@%q st.u64 [%a], 0; @!%q st.u8 [%b], 0;");
    assert_false(hits(A, B));
    assert_false(hits(A, B + 8));
    assert_false(hits(A, B)); // the other path had a further input, which retired the first entry
    assert_true(hits(A + 16, B + FAR));
    assert_true(hits(A + FAR, B + 24));
}

static void the_ends_of_a_range_move_together(void **state) {
    (void)state;
    analyse_body(
        "add.s64 %x, %a, %i; again: st.u8 [%x], 0; add.s64 %x, %x, 64; setp.lt.u64 %q, %x, %b; @%q bra again;");
    assert_false(hits(A, B));
    assert_true(hits(A + FAR, B + FAR));
    assert_false(hits(A, B + 1));
}

static void no_use_of_a_pointer_misleads_it(void **state) {
    static const char *const BODIES[] = {
        // Near the ends of the address space.
        "add.s64 %x, %a, -4294967400; add.s64 %x, %x, %i; st.u8 [%x], 0;",
        "add.s64 %x, %a, 0x7fff800000000000; st.u8 [%x], 0;",
        "add.s64 %x, %a, -4294967400; setp.lt.u64 %q, %x, %a; @%q st.u8 [%b], 0;",
        "add.s64 %x, %a, 0x7fff800000000000; setp.lt.s64 %q, %a, %x; @%q st.u8 [%b], 0;",
        "add.s64 %x, %a, -4294967400; add.s64 %x, %x, %i; setp.eq.u64 %q, %x, 0; @%q st.u8 [%b], 0;",
        ("add.s64 %x, %a, 0x7fff800000000000; add.s64 %y, %a, 0x7fff800000000200; setp.eq.u64 %q, %u, 0;"
         "selp.b64 %x, %x, %y, %q; sub.s64 %y, %x, %a; sub.s64 %y, %y, 0x7fff800000000000; add.s64 %x, %y, %b;"
         "st.u8 [%x], 0;"),
        // Two pointers in one value.
        "add.s64 %x, %a, %b; st.u8 [%x], 0;",
        "sub.s64 %x, %b, %a; add.s64 %x, %x, %b; st.u8 [%x], 0;",
        "sub.s64 %x, 0x7f0000002000, %a; add.s64 %x, %x, %b; st.u8 [%x], 0;",
        "setp.lt.u64 %q, %a, %b; @%q st.u8 [%a], 0;",
        "setp.eq.u64 %q, %a, %b; @%q st.u8 [%a], 0;",
        "min.u64 %x, %a, %b; st.u8 [%x], 0;",
        "xor.b64 %x, %a, %b; and.b64 %x, %x, 255; add.s64 %x, %x, %a; st.u8 [%x], 0;",
        // A pointer as a number.
        "setp.lt.u64 %q, %a, 0x7f0000000100; @%q st.u8 [%a], 0;",
        "setp.eq.u64 %q, %a, 0x7f0000000000; @%q st.u8 [%b], 0;",
        "shr.u64 %x, %a, 4; shl.b64 %x, %x, 4; st.u8 [%x], 0;",
        "rem.u64 %x, %a, 24; add.s64 %x, %x, %b; st.u8 [%x], 0;",
        "rem.u64 %x, %a, 32; add.s64 %x, %x, %b; st.u8 [%x], 0;",
        "add.s64 %x, %a, %i; and.b64 %x, %x, 48; add.s64 %x, %x, %b; st.u8 [%x], 0;",
        "add.s64 %x, %a, %i; and.b64 %x, %x, -16; st.u8 [%x], 0;",
        "and.b64 %x, %a, -65536; st.u8 [%x], 0;",
        "and.b64 %x, %a, 0xffffffffffff; st.u8 [%x], 0;",
        "or.b64 %x, %a, 40; st.u8 [%x], 0;",
        "or.b64 %x, %a, %i; st.u8 [%x], 0;",
        "ld.param.u16 %r, [words+3]; cvt.u64.u32 %x, %r; add.s64 %x, %x, %a; st.u8 [%x], 0;",
        "ld.param.u64 %x, [words+7]; st.u8 [%x], 0;",
        // Addresses that are only known to derive from a word, if that looks like a pointer.
        "setp.eq.u64 %q, %u, 0; selp.b64 %x, %a, %b, %q; st.u8 [%x], 0;",
        "add.s64 %x, %a, %u; st.u8 [%x], 0; ld.u64 %y, [%b]; st.u64 [%y], %a;",
        ("mov.b64 %x, %a; again: st.u8 [%x], 0; ld.u64 %y, [%b]; add.s64 %x, %x, %y; setp.ne.u64 %q, %y, 0; @%q bra "
         "again;"),
    };
    const uint64_t words[] = {A, B, 0};
    struct kernel_launch launch = launch_of(words, sizeof words);
    uint64_t seed = 0;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(BODIES); i++) {
        analyse_body(BODIES[i]);
        check_moves(cache, summary, &launch, ROUNDS, &seed);
        hits(A, B);
        assert_true(hits(A, B));
    }
}

static void an_overaligned_argument_hits_in_each_layout(void **state) {
    (void)state;
    analyse_with(".param .u64 first, .param .align 64 .b8 words[64]", "st.u8 [%a], 0; st.u32 [%b], 0;");
    hits(0, 0); // fits no layout
    for (size_t at = 2; at <= 8; at += 2) {
        uint64_t words[16] = {0}, seed = at;
        struct kernel_launch launch = launch_of(words, 8 * at + 64);
        words[at] = A;
        words[at + 1] = B;
        assert_false(check_cached(cache, summary, &launch));
        words[at] += FAR;
        assert_true(check_cached(cache, summary, &launch));
        assert_int_equal(footprint_cache_get(cache, summary, &launch)->accesses.items[0].region.start, A + FAR);
        check_moves(cache, summary, &launch, ROUNDS, &seed);
        forget_inputs(summary);
    }
}

static void a_table_of_compared_pointers_is_followed(void **state) {
    uint64_t words[32], seed = 0;
    struct kernel_launch launch = launch_of(words, sizeof words);
    (void)state;
    analyse_with(".param .align 8 .b8 words[256]",
                 "and.b64 %x, %i, 31; mov.b64 %y, words; mad.lo.s64 %x, %x, 8, %y; ld.param.u64 %x, [%x];"
                 "setp.lt.u64 %q, %x, %b; @%q st.u8 [%x], 0;");
    launch.block[0] = COUNT_OF(words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = A - 100 * i;
    assert_int_equal(footprint_cache_get(cache, summary, &launch)->accesses.count, COUNT_OF(words) - 2);
    check_moves(cache, summary, &launch, ROUNDS / 5, &seed);
}

static void kernels_share_a_cache_and_caches_a_kernel(void **state) {
    const char *why_not;
    struct footprint_cache *other_cache = footprint_cache_create();
    struct kernel_summary *fill = kernel_analyse(FILL_PTX, strlen(FILL_PTX), "fill", &why_not);
    struct kernel_launch launch = launch_of(&A, sizeof A);
    (void)state;
    analyse_body("st.u8 [%a], 0;");
    for (int again = 0; again <= 1; again++) {
        assert_int_equal(check_cached(cache, summary, &launch), again);
        assert_int_equal(check_cached(cache, fill, &launch), again);
        assert_int_equal(check_cached(other_cache, fill, &launch), again);
    }
    footprint_cache_free(other_cache);
    forget_kernel(NULL);
    kernel_summary_free(fill);
}

static void too_many_launches_evict_some_but_not_all(void **state) {
    enum { SHAPES = 30000 };
    struct kernel_launch launch = launch_of(&A, sizeof A);
    unsigned hit = 0;
    (void)state;
    analyse(FILL_PTX, "fill");
    for (uint32_t i = 0; i < 2 * SHAPES; i++) {
        launch.block[0] = 1 + i % SHAPES;
        hit += check_cached(cache, summary, &launch);
    }
    assert_in_range(hit, 1000, SHAPES - 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_kernel_hits_with_any_pointer),
        cmocka_unit_test(each_shape_and_size_has_its_own_entry),
        cmocka_unit_test(aliased_arguments_move_apart),
        cmocka_unit_test(a_null_test_keeps_both_outcomes),
        cmocka_unit_test(an_alignment_test_keys_on_the_bits_tested),
        cmocka_unit_test(the_ends_of_a_range_move_together),
        cmocka_unit_test(no_use_of_a_pointer_misleads_it),
        cmocka_unit_test(an_overaligned_argument_hits_in_each_layout),
        cmocka_unit_test(a_table_of_compared_pointers_is_followed),
        cmocka_unit_test(kernels_share_a_cache_and_caches_a_kernel),
        cmocka_unit_test(too_many_launches_evict_some_but_not_all),
    };
    return cmocka_run_group_tests_name("footprint cache", tests, NULL, forget_kernel) != 0;
}
