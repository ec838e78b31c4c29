// PTX that nvcc seldom writes, and PTX made to be costly.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/text.h"
#include "kernel/kernel.h"

static const uint64_t POINTER = 0x7f0000000000;

static struct kernel_summary *summary;
static struct kernel_footprint footprint;

// Launches 64 threads of k(pointer, 40), in which %p is the pointer, %n the count and %i the thread.
// Returns why it cannot be analysed, or NULL.
static const char *launch(const char *functions, const char *body) {
    const uint64_t arguments[] = {POINTER, 40};
    const char *why_not;
    char *ptx =
        alloc_format(".version 8.0\n.target sm_90\n.address_size 64\n%s\n"
                     ".visible .entry k(.param .u64 .ptr .global .align 1 pointer, .param .u32 count) {\n"
                     ".reg .b64 %%p, %%a; .reg .b32 %%n, %%i, %%r<4>; .reg .pred %%q<3>;\n"
                     "ld.param.u64 %%p, [pointer]; ld.param.u32 %%n, [count]; mov.u32 %%i, %%tid.x;\n%s\nret;\n}",
                     functions, body);
    kernel_summary_free(summary);
    summary = kernel_analyse(ptx, strlen(ptx), "k", &why_not);
    free(ptx);
    if (summary)
        kernel_evaluate(summary, &(struct kernel_launch){{1, 1, 1}, {64, 1, 1}, (const void *)arguments, 12},
                        &footprint);
    return why_not;
}

static void assert_touches(enum kernel_extent extent, uint64_t start, uint64_t width) {
    assert_non_null(summary);
    assert_null(footprint.unknown);
    assert_int_equal(footprint.accesses.count, 1);
    assert_int_equal(footprint.accesses.items[0].extent, extent);
    assert_int_equal(footprint.accesses.items[0].region.start, POINTER + start);
    assert_true(region_is_contiguous(&footprint.accesses.items[0].region));
    if (extent != EXTENT_OPEN)
        assert_int_equal(footprint.accesses.items[0].region.width, width);
}

static void a_predicate_guards_its_instruction(void **state) {
    (void)state;
    launch("",
           "setp.ge.s32 %q0|%q1, %i, %n; mad.wide.s32 %a, %i, 8, %p; @%q1 ld.global.v2.b32 { %r0, %r1 }, [ %a + 0 ];");
    assert_touches(EXTENT_TIGHT, 0, 320);
    launch("", "setp.ge.s32 %q0, %i, %n; mad.wide.s32 %a, %i, 4, %p; @!%q0 exit; st.u32 [%a+-8], 0;");
    assert_touches(EXTENT_TIGHT, 152, 96);
}

static void a_widened_load_reads_only_its_used_bytes(void **state) {
    (void)state;
    launch("", ".pragma \"used_bytes_mask 4095\"; ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%p];");
    assert_touches(EXTENT_TIGHT, 0, 12);
    launch("", ".pragma \"used_bytes_mask 0x6\"; ld.global.b32 %r0, [%p]; ld.global.b32 %r0, [%p+3];");
    assert_touches(EXTENT_TIGHT, 1, 6);
    launch("", "ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%p]; add.s32 %n, %r1, %r2;");
    assert_touches(EXTENT_TIGHT, 4, 8);
}

static void a_sink_among_the_elements_is_not_touched(void **state) {
    (void)state;
    launch("", "st.global.v8.b32 [%p], {_, _, %n, %n, %n, _, _, _};");
    assert_touches(EXTENT_TIGHT, 8, 12);
    launch("", "ld.global.v4.b64 {%a, _, _, _}, [%p];");
    assert_touches(EXTENT_TIGHT, 0, 8);
}

static void an_inner_scope_hides_names(void **state) {
    (void)state;
    launch("", "{ .reg .b64 %p; mov.b64 %p, 0; bra over; st.u8 [%p], 0; over: }"
               "{ bra over; st.u8 [%p+9], 0; over: } st.u8 [%p], 0;");
    assert_touches(EXTENT_TIGHT, 0, 1);
}

static void an_indexed_branch_takes_each_target(void **state) {
    (void)state;
    launch("", "shr.u32 %r0, %i, 4; cvt.u64.u32 %a, %i; add.s64 %a, %a, %p;"
               "list: .branchtargets skip, store, store, skip; brx.idx %r0, list; store: st.u8 [%a], 0; skip:");
    assert_touches(EXTENT_TIGHT, 16, 32);
}

static void parameters_may_be_registers(void **state) {
    (void)state;
    launch(".func (.reg .b64 sum) plus(.reg .b64 a, .reg .b32 b) { cvt.u64.u32 sum, b; add.s64 sum, sum, a; ret; }",
           "setp.lt.u32 %q0, %i, 10; mov.b64 %a, %p; @%q0 call (%a), plus, (%p, %i); st.u8 [%a], 0;");
    assert_touches(EXTENT_TIGHT, 0, 10);
}

static void a_thread_may_end_inside_a_loop(void **state) {
    (void)state;
    launch(".func stop_if_equal(.reg .b32 a, .reg .b32 b) { .reg .pred p; setp.eq.u32 p, a, b; @p exit; ret; }",
           "mov.u32 %r0, 0; again: call stop_if_equal, (%r0, %i); add.u32 %r0, %r0, 1; setp.lt.u32 %q0, %r0, 5;"
           "@%q0 bra again; cvt.u64.u32 %a, %i; add.s64 %a, %a, %p; st.u8 [%a], 0;");
    assert_touches(EXTENT_TIGHT, 5, 59);
}

static void an_unknown_instruction_has_an_unknown_result(void **state) {
    (void)state;
    launch("", "mov.u32 %r0, 0; novel.b32 %r0, %i; mad.wide.s32 %a, %r0, 4, %p; st.u32 [%a], 0;");
    assert_touches(EXTENT_OPEN, 0, 0);
    launch("", "novel.global.b32 %r0, [%p];");
    assert_string_equal(footprint.unknown, "an instruction that is not modelled");
    assert_int_equal(footprint.opaque_arguments.count, 1);
}

static void a_store_to_an_unknown_stack_slot_may_hit_any(void **state) {
    (void)state;
    launch("", ".local .b32 table[4]; st.local.u32 [table], 0; mov.u64 %a, table; mov.u32 %r0, %clock;"
               "mad.wide.u32 %a, %r0, 4, %a; st.local.u32 [%a], 9; ld.local.u32 %r1, [table];"
               "mad.wide.u32 %a, %r1, 4, %p; st.global.u32 [%a], 0;");
    assert_touches(EXTENT_OPEN, 0, 0);
}

static void nothing_rests_on_where_a_variable_lies(void **state) {
    (void)state;
    launch(".global .b8 bytes[9];", "mov.u64 %a, bytes; and.b64 %a, %a, 15; add.s64 %a, %a, %p; st.u8 [%a], 0;");
    assert_touches(EXTENT_BOUNDED, 0, 16);
}

static void damaged_text_is_refused(void **state) {
    (void)state;
    assert_string_equal(launch("", "bra nowhere;"), "its PTX is damaged");
    assert_string_equal(launch("", "{"), "its PTX is damaged");
    assert_string_equal(launch("", ".reg .b32 %many<4000000000>;"), "its PTX is damaged");
}

static void a_loop_with_two_entries_is_refused(void **state) {
    (void)state;
    const char *why_not =
        launch("", "mov.b64 %a, %p; mov.u32 %r0, 0; setp.eq.u32 %q0, %n, 40; @%q0 bra second;"
                   "first: st.u8 [%a], 0; second: add.s64 %a, %a, 1; add.u32 %r0, %r0, 1; setp.lt.u32 %q1, %r0, 9;"
                   "@%q1 bra first;");
    assert_string_equal(why_not, "it jumps into the middle of a loop");
}

static void calls_that_multiply_are_cut_short(void **state) {
    struct text functions = {0};
    (void)state;
    text_add(&functions, ".func f0() { ret; }");
    for (int i = 1; i < 50; i++)
        text_add(&functions, ".func f%d() { call f%d; call f%d; ret; }", i, i - 1, i - 1);
    assert_string_equal(launch(functions.chars, "call f49;"), "its PTX is too large");
    free(functions.chars);
}

static void a_very_deep_expression_leaves_its_pointer(void **state) {
    struct text body = {0};
    (void)state;
    for (int i = 0; i < 50000; i++)
        text_add(&body, "mad.lo.s32 %%i, %%i, %%n, %%i;\n");
    text_add(&body, "mad.wide.s32 %%a, %%i, 4, %%p; st.u32 [%%a], 0;");
    launch("", body.chars);
    assert_touches(EXTENT_OPEN, 0, 0);
    free(body.chars);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_predicate_guards_its_instruction),
        cmocka_unit_test(a_widened_load_reads_only_its_used_bytes),
        cmocka_unit_test(a_sink_among_the_elements_is_not_touched),
        cmocka_unit_test(an_inner_scope_hides_names),
        cmocka_unit_test(an_indexed_branch_takes_each_target),
        cmocka_unit_test(parameters_may_be_registers),
        cmocka_unit_test(a_thread_may_end_inside_a_loop),
        cmocka_unit_test(an_unknown_instruction_has_an_unknown_result),
        cmocka_unit_test(a_store_to_an_unknown_stack_slot_may_hit_any),
        cmocka_unit_test(nothing_rests_on_where_a_variable_lies),
        cmocka_unit_test(damaged_text_is_refused),
        cmocka_unit_test(a_loop_with_two_entries_is_refused),
        cmocka_unit_test(calls_that_multiply_are_cut_short),
        cmocka_unit_test(a_very_deep_expression_leaves_its_pointer),
    };
    int failures = cmocka_run_group_tests_name("kernel PTX", tests, NULL, NULL);
    kernel_summary_free(summary);
    kernel_footprint_free(&footprint);
    return failures != 0;
}
