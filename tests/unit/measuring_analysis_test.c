// What the analysis makes of measurements, on made-up records.
#include "support/verdict.h"
#include "trace/late.h"
#include "trace/measured.h"

#define PTX_HEAD ".version 8.0\n.target sm_90\n.address_size 64\n"

// Writes where an offset that it reads from the buffer's start says, and reads a constant at the same offset.
static const char scatter_ptx[] = PTX_HEAD ".const .align 4 .b8 weights[64];\n"
                                           ".visible .entry scatter(.param .u64 p) {\n"
                                           ".reg .b32 %r<3>; .reg .b64 %rd<6>;\n"
                                           "ld.param.u64 %rd1, [p];\n"
                                           "ld.global.u32 %r1, [%rd1];\n"
                                           "cvt.u64.u32 %rd2, %r1;\n"
                                           "mov.u64 %rd4, weights;\n"
                                           "add.s64 %rd5, %rd4, %rd2;\n"
                                           "ld.const.u32 %r2, [%rd5];\n"
                                           "add.s64 %rd3, %rd1, %rd2;\n"
                                           "st.global.u32 [%rd3], %r2;\n"
                                           "ret;\n}\n";

// These two return when the call began, by which its measurement names it.
static uint64_t launch_measured(uint64_t stream, const char *ptx) {
    launch(stream, new_kernel("scatter", ptx), buffer, LAUNCH_ACCESSES_FOLLOW);
    return script.time;
}

static uint64_t launch_graph_measured(uint64_t exec) {
    struct pair_record record = {.call = script_call(LAUNCH_ACCESSES_FOLLOW), .stream = one, .object = exec};
    script_send(RECORD_GRAPH_LAUNCH, &record, NULL, 0);
    return record.call.began;
}

static struct operand_item written(uint64_t offset, uint64_t size) {
    return (struct operand_item){region_of_range(buffer + offset, size), .mode = ACCESS_WRITE};
}

// An empty operand stands for none.
static void measure_node(uint64_t began, uint64_t node, uint32_t flags, struct operand_item touched) {
    struct accesses_record record = {.call = script_call(flags), began, node, .count = touched.region.width != 0};
    script_send(RECORD_ACCESSES, &record, &touched, record.count * sizeof touched);
}

static void measure(uint64_t began, uint32_t flags, struct operand_item touched) {
    measure_node(began, 0, flags, touched);
}

static void race_two_kernels(uint32_t flags, struct operand_item first, struct operand_item second) {
    uint64_t earlier = AT(launch_measured(one, ""));
    uint64_t later = AT(launch_measured(other, ""));
    measure(later, flags, second);
    measure(earlier, flags, first);
}

TEST(a_measurement_settles_a_guess_either_way) {
    begin();
    race_two_kernels(0, written(0, 9), written(8, 8));
    EXPECT("error stream-race");
    begin();
    race_two_kernels(0, written(0, 8), written(8, 8));
    EXPECT("");
    assert_int_equal(analysis.coverage.kernels_known, 2);
}

TEST(guesses_outlive_an_incomplete_measurement) {
    const uint32_t shortfalls[] = {ACCESSES_TABLE_FULL, ACCESSES_NO_TABLE, ACCESSES_NOT_PATCHED, ACCESSES_HIDDEN};
    for (size_t i = 0; i < COUNT_OF(shortfalls); i++) {
        begin();
        race_two_kernels(shortfalls[i], written(0, 8), written(8, 8));
        EXPECT("warning stream-race");
        assert_int_equal(analysis.coverage.kernels_known, 0);
    }
}

TEST(an_incomplete_measurement_still_proves_what_it_saw) {
    begin();
    race_two_kernels(ACCESSES_HIDDEN, written(16, 8), written(16, 8));
    EXPECT("error stream-race");
}

TEST(seeing_nothing_proves_nothing) {
    begin();
    race_two_kernels(0, written(0, 0), written(0, 0));
    EXPECT("warning stream-race");
}

TEST(a_measurement_that_never_comes_leaves_the_guess) {
    begin();
    AT(launch_measured(one, ""));
    AT(writes(other, buffer, BYTES));
    EXPECT("warning stream-race");
}

TEST(bounds_of_scattered_accesses_make_no_error) {
    begin();
    struct operand_item bound = written(8, 64);
    bound.flags = OPERAND_SCATTERED;
    race_two_kernels(0, bound, written(16, 8));
    EXPECT("warning stream-race");
}

TEST(reads_that_may_be_padded_make_no_error) {
    struct operand_item read = written(0, 16);
    read.mode = ACCESS_READ;
    begin();
    race_two_kernels(ACCESSES_PADS_READS, read, written(8, 8));
    EXPECT("warning stream-race");
    begin();
    race_two_kernels(ACCESSES_PADS_READS, written(0, 16), written(8, 8));
    EXPECT("error stream-race");
}

TEST(kernels_whose_machine_code_signals_make_no_error) {
    begin();
    race_two_kernels(ACCESSES_MAY_SIGNAL, written(0, 64), written(0, 64));
    EXPECT("warning stream-race");
}

TEST(a_closed_kernel_is_settled_unless_it_may_hide_accesses) {
    begin();
    race_two_kernels(ACCESSES_CODE_UNREAD, written(0, 64), written(64, 64));
    EXPECT("");
    begin();
    race_two_kernels(ACCESSES_CODE_UNREAD | ACCESSES_HIDDEN, written(0, 64), written(64, 64));
    EXPECT("warning stream-race");
    begin();
    race_two_kernels(ACCESSES_CODE_UNREAD | ACCESSES_HIDDEN, written(0, 64), written(32, 64));
    EXPECT("error stream-race");
}

TEST(a_closed_kernel_may_read_any_texture_that_exists) {
    begin();
    struct texture_record texture = {.call = script_call(0), .handle = 3, .address = buffer};
    script_send(RECORD_TEXTURE, &texture, NULL, 0);
    race_two_kernels(ACCESSES_CODE_UNREAD, written(0, 64), written(64, 64));
    EXPECT("warning stream-race");
}

TEST(closed_kernels_that_touch_a_possible_flag_make_no_error) {
    begin();
    race_two_kernels(0, written(0, 4), written(0, 4));
    EXPECT("error stream-race");
    begin();
    race_two_kernels(ACCESSES_CODE_UNREAD, written(0, 4), written(0, 4));
    EXPECT("warning stream-race");
}

TEST(only_the_asynchronous_reads_of_a_closed_kernel_may_be_padded) {
    struct operand_item read = written(0, 64);
    read.mode = ACCESS_READ;
    begin();
    race_two_kernels(ACCESSES_CODE_UNREAD, read, written(32, 64));
    EXPECT("error stream-race");
    read.flags = OPERAND_COPIED_ASYNC;
    begin();
    race_two_kernels(ACCESSES_CODE_UNREAD, read, written(32, 64));
    EXPECT("warning stream-race");
    begin();
    race_two_kernels(0, read, written(32, 64));
    EXPECT("error stream-race");
}

TEST(memory_never_seen_allocated_makes_no_error) {
    begin();
    race_two_kernels(0, written(1 << 20, 8), written(1 << 20, 8));
    EXPECT("warning stream-race");
}

TEST(a_region_reaches_each_allocation_under_it) {
    for (uint64_t offset = 0; offset <= 8; offset += 8) {
        begin();
        new_memory(MEMORY_DEVICE, BYTES);
        uint64_t third = new_memory(MEMORY_DEVICE, BYTES);
        struct operand_item rows = written(4, 4);
        rows.region.steps[0] = (struct region_step){16, 3 * BYTES / 16};
        measure(AT(launch_measured(one, "")), 0, rows);
        AT(writes(other, third + 32 + offset, 8));
        EXPECT(offset ? "" : "error stream-race");
    }
}

TEST(what_ptx_knows_is_kept) {
    begin();
    measure(AT(launch_measured(one, scatter_ptx)), 0, written(64, 4));
    AT(writes(other, buffer + 128, 4));
    EXPECT("");
    assert_int_equal(analysis.coverage.kernels_known, 0); // the constant is still a guess
    begin();
    measure(AT(launch_measured(one, scatter_ptx)), 0, written(64, 4));
    AT(writes(other, buffer, 4));
    EXPECT("error stream-race");
}

TEST(each_node_of_each_launch_has_its_own_accesses) {
    for (uint64_t last_offset = 0; last_offset <= 8; last_offset += 8) {
        begin();
        uint32_t kernel = new_kernel("node", "");
        uint64_t nodes[2];
        for (size_t i = 0; i < COUNT_OF(nodes); i++) {
            begin_node();
            AT(launch(0, kernel, buffer, 0));
            nodes[i] = end_node();
        }
        uint64_t exec = instantiate(nodes, COUNT_OF(nodes), NULL, 0);
        uint64_t first = AT(launch_graph_measured(exec)), second = AT(launch_graph_measured(exec));
        measure_node(first, nodes[1], ACCESSES_MORE, written(0, 8));
        measure_node(first, nodes[0], 0, written(8, 8));
        measure_node(second, nodes[0], ACCESSES_MORE, written(0, 8));
        measure_node(second, nodes[1], 0, written(last_offset, 8));
        EXPECT(last_offset ? "" : "error stream-race");
    }
}

static void count_record(void *count, const struct record *record) {
    (void)record;
    ++*(size_t *)count;
}

TEST(an_endless_kernel_does_not_hold_records_without_limit) {
    enum { RECORD_SIZE = 1 << 20 };
    size_t delivered = 0, added = 1;
    struct late_queue queue = {.take = count_record};
    struct launch_record endless = {{sizeof endless, RECORD_LAUNCH, 0}, .call.flags = LAUNCH_ACCESSES_FOLLOW};
    struct record *large = alloc_zeroed(RECORD_SIZE);
    *large = (struct record){RECORD_SIZE, .type = RECORD_NAME};
    late_queue_add(&queue, &delivered, &endless.head);
    for (; !delivered && added <= 2 * LATE_BYTES_MAX / RECORD_SIZE; added++)
        late_queue_add(&queue, &delivered, large);
    assert_int_equal(added, 1 + LATE_BYTES_MAX / RECORD_SIZE);
    assert_int_equal(delivered, added);
    free(large);
}

TEST(scattered_bounds_stay_within_those_of_the_ptx) {
    static const char masked_ptx[] = PTX_HEAD ".visible .entry scatter(.param .u64 p) {\n"
                                              ".reg .b64 %rd<5>; ld.param.u64 %rd1, [p]; ld.global.u64 %rd2, [%rd1];\n"
                                              "and.b64 %rd3, %rd2, 60; add.s64 %rd4, %rd1, %rd3;\n"
                                              "st.global.u32 [%rd4], 1; ret;\n}\n";
    for (uint64_t offset = 60; offset <= 64; offset += 4) {
        begin();
        struct operand_item bound = written(8, BYTES - 8);
        bound.flags = OPERAND_SCATTERED;
        measure(AT(launch_measured(one, masked_ptx)), 0, bound);
        AT(writes(other, buffer + offset, 4));
        EXPECT(offset < 64 ? "warning stream-race" : "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_measurement_settles_a_guess_either_way),
        cmocka_unit_test(guesses_outlive_an_incomplete_measurement),
        cmocka_unit_test(an_incomplete_measurement_still_proves_what_it_saw),
        cmocka_unit_test(seeing_nothing_proves_nothing),
        cmocka_unit_test(a_measurement_that_never_comes_leaves_the_guess),
        cmocka_unit_test(bounds_of_scattered_accesses_make_no_error),
        cmocka_unit_test(reads_that_may_be_padded_make_no_error),
        cmocka_unit_test(kernels_whose_machine_code_signals_make_no_error),
        cmocka_unit_test(a_closed_kernel_is_settled_unless_it_may_hide_accesses),
        cmocka_unit_test(a_closed_kernel_may_read_any_texture_that_exists),
        cmocka_unit_test(closed_kernels_that_touch_a_possible_flag_make_no_error),
        cmocka_unit_test(only_the_asynchronous_reads_of_a_closed_kernel_may_be_padded),
        cmocka_unit_test(memory_never_seen_allocated_makes_no_error),
        cmocka_unit_test(a_region_reaches_each_allocation_under_it),
        cmocka_unit_test(what_ptx_knows_is_kept),
        cmocka_unit_test(each_node_of_each_launch_has_its_own_accesses),
        cmocka_unit_test(an_endless_kernel_does_not_hold_records_without_limit),
        cmocka_unit_test(scattered_bounds_stay_within_those_of_the_ptx),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
