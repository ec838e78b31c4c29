// Work that libraries queue, and descriptors, in the analysis.
#include "base/tensor.h"
#include "support/byte_set.h"
#include "support/random.h"
#include "support/verdict.h"
#include "trace/library_call.h"
#include "trace/schema.h"

enum { FUNCTION = 9000, OPERAND, WORKSPACE };

static uint32_t kernel;

static void begin_with_library(void) {
    static const char *const names[] = {"cublasSgemm", "matrix B of cublasSgemm", "the workspace of cublasSgemm"};
    begin();
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        script_send(RECORD_NAME, &(struct text_record){.id = FUNCTION + i}, names[i], strlen(names[i]) + 1);
    kernel = new_kernel("gemm", "");
}

static struct library_operand_item range_of(enum access_mode mode, uint64_t address, uint64_t size, unsigned flags) {
    return (struct library_operand_item){region_of_range(address, size),
                                         flags & LIBRARY_OPERAND_WORKSPACE ? WORKSPACE : OPERAND, mode, flags};
}

static void launch_in(uint64_t stream, uint64_t argument, uint32_t serial, uint32_t flags,
                      struct library_operand_item operand) {
    struct {
        uint64_t argument;
        struct library_call_item call;
        struct library_operand_item operand;
    } tail = {argument, {FUNCTION, flags, serial, 1}, operand};
    script_send(RECORD_LAUNCH,
                &(struct launch_record){.call = script_call(WORK_IN_LIBRARY_CALL),
                                        .stream = stream,
                                        .grid = {1, 1, 1},
                                        .block = {1, 1, 1},
                                        .kernel = kernel,
                                        .count = sizeof argument},
                &tail, sizeof tail);
}

static const struct citation *second_citation(void) {
    return &analysis.findings.table->citations.items[1];
}

TEST(a_sure_operand_gives_an_error_that_names_it) {
    begin_with_library();
    AT(writes(one, buffer + 64, 4));
    AT(launch_in(other, 0, 1, 0, range_of(ACCESS_READ, buffer, BYTES, 0)));
    EXPECT("error stream-race");
    assert_string_equal(second_citation()->evidence, "library");
    assert_string_equal(second_citation()->operand, "matrix B of cublasSgemm");
    assert_int_equal(coverage_blind_total(&analysis.coverage), 0);
}

TEST(calls_that_only_read_are_no_race_whatever_their_kernels_are_handed) {
    begin_with_library();
    AT(launch_in(one, buffer, 1, 0, range_of(ACCESS_READ, buffer, BYTES, 0)));
    AT(launch_in(other, buffer, 2, 0, range_of(ACCESS_READ, buffer, BYTES, 0)));
    EXPECT("");
}

TEST(a_bound_gives_a_warning) {
    begin_with_library();
    AT(writes(one, buffer + 64, 4));
    AT(launch_in(other, 0, 1, 0, range_of(ACCESS_READ, buffer, BYTES, LIBRARY_OPERAND_BOUND)));
    EXPECT("warning stream-race");
}

TEST(the_work_of_one_call_never_races_with_itself) {
    for (uint32_t second = 1; second <= 2; second++) {
        begin_with_library();
        AT(launch_in(one, buffer, 1, LIBRARY_CALL_ELSEWHERE, range_of(ACCESS_WRITE, buffer, BYTES, 0)));
        AT(launch_in(other, buffer, second, LIBRARY_CALL_ELSEWHERE, range_of(ACCESS_WRITE, buffer, BYTES, 0)));
        EXPECT(second == 1 ? "" : "error stream-race");
    }
}

TEST(a_kernel_on_the_librarys_own_stream_has_only_what_it_is_handed) {
    begin_with_library();
    AT(writes(one, buffer, 4));
    AT(launch_in(other, 0, 1, LIBRARY_CALL_ELSEWHERE, range_of(ACCESS_READ, buffer, BYTES, 0)));
    EXPECT("");
}

TEST(a_workspace_is_a_race_only_if_both_calls_use_it) {
    for (int used = 0; used <= 1; used++) {
        begin_with_library();
        struct library_operand_item workspace = range_of(ACCESS_WRITE, buffer, BYTES, LIBRARY_OPERAND_WORKSPACE);
        AT(launch_in(one, buffer + 8, 1, 0, workspace));
        AT(launch_in(other, used ? buffer + 128 : 0, 2, 0, workspace));
        EXPECT(used ? "error stream-race" : "");
    }
    assert_string_equal(analysis.findings.table->message, "two library calls may use one workspace at the same time");
    assert_non_null(strstr(analysis.findings.table->fix, "cublasSetWorkspace"));
}

TEST(a_partial_call_keeps_its_other_pointers_suspect_and_is_a_blind_spot) {
    begin_with_library();
    uint64_t unlisted = new_memory(MEMORY_DEVICE, BYTES);
    AT(writes(one, unlisted, 4));
    AT(launch_in(other, unlisted, 1, LIBRARY_CALL_PARTIAL, range_of(ACCESS_READ, buffer, BYTES, 0)));
    EXPECT("warning stream-race");
    HASH_EACH (spot, analysis.coverage.blind_spots)
        assert_int_equal(spot->count, spot->cause.kind == BLIND_SPOT_LIBRARY_CALL);
    assert_int_equal(coverage_blind_total(&analysis.coverage), 1);
}

TEST(a_captured_call_keeps_its_operands) {
    begin_with_library();
    begin_node();
    AT(launch_in(0, 0, 1, 0, range_of(ACCESS_WRITE, buffer, BYTES, 0)));
    uint64_t node = end_node(), exec = instantiate(&node, 1, NULL, 0);
    LAUNCH_GRAPH(exec, one);
    AT(reads(other, buffer, 4));
    EXPECT("error stream-race");
}

static struct library_operand_item triangle(uint64_t start, uint64_t order, uint64_t ld, unsigned half) {
    return (struct library_operand_item){{start, 4, {{4, order}, {4 * ld, order}}}, OPERAND, ACCESS_WRITE, half};
}

TEST(a_triangles_pieces_are_its_elements) {
    for (uint64_t order = 1; order < 70; order++) {
        for (unsigned half = LIBRARY_OPERAND_LOWER; half <= LIBRARY_OPERAND_UPPER; half *= 2) {
            struct library_operand_item operand = triangle(4096, order, order + order % 3, half);
            struct region pieces[OPERAND_PIECES_MAX];
            byte_set claimed = {0}, elements = {0};
            for (size_t i = library_operand_pieces(&operand, pieces); i-- > 0;)
                byte_set_add(&claimed, &pieces[i]);
            for (uint64_t row = 0; row < order; row++)
                for (uint64_t column = 0; column < order; column++)
                    if (half == LIBRARY_OPERAND_LOWER ? row >= column : row <= column)
                        byte_set_add(&elements,
                                     &(struct region){.start = 4096 + 4 * row + column * operand.region.steps[1].stride,
                                                      .width = 4});
            assert_int_equal(byte_set_stray(&claimed, &elements), 0);
            assert_int_equal(byte_set_stray(&elements, &claimed), 0);
            ARRAY_FREE(claimed);
            ARRAY_FREE(elements);
        }
    }
}

TEST(the_halves_of_a_large_matrix_race_only_on_the_diagonal) {
    const uint64_t orders[] = {100, 4096, 20001};
    for (size_t i = 0; i < 2 * COUNT_OF(orders); i++) {
        uint64_t order = orders[i / 2], strict = i % 2;
        begin_with_library();
        uint64_t matrix = new_memory(MEMORY_DEVICE, 4 * order * order);
        AT(launch_in(one, 0, 1, 0, triangle(matrix, order, order, LIBRARY_OPERAND_UPPER)));
        AT(launch_in(other, 0, 2, 0, triangle(matrix + 4 * strict, order - strict, order, LIBRARY_OPERAND_LOWER)));
        EXPECT(strict ? "" : "error stream-race");
    }
}

static void add_elements(byte_set *set, const struct tensor *tensor, unsigned axis, int64_t index) {
    if (axis == tensor->rank) {
        byte_set_add(set, &(struct region){.start = tensor->address + (uint64_t)index * 2, .width = 2});
        return;
    }
    for (int64_t i = 0; i < tensor->axes[axis].size; i++)
        add_elements(set, tensor, axis + 1, index + i * tensor->axes[axis].stride);
}

TEST(a_tensor_lies_between_its_part_and_its_cover) {
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct tensor tensor = {1 << 20, 16, .rank = (unsigned)random_between(&seed, 0, 6)};
        for (unsigned axis = 0; axis < tensor.rank; axis++)
            tensor.axes[axis] =
                (struct tensor_axis){(int64_t)random_between(&seed, 0, 3) + (round % 50 > 0),
                                     ((int64_t)random_between(&seed, 0, 7) - 2) * (1 << random_between(&seed, 0, 7))};
        struct tensor_regions regions = tensor_regions(&tensor);
        byte_set elements = {0}, part = {0}, cover = {0};
        add_elements(&elements, &tensor, 0, 0);
        if (regions.part.width) {
            byte_set_add(&part, &regions.part);
            byte_set_add(&cover, &regions.cover);
        }
        assert_int_equal(byte_set_stray(&part, &elements), 0);
        assert_int_equal(byte_set_stray(&elements, regions.exact ? &part : &cover), 0);
        ARRAY_FREE(elements);
        ARRAY_FREE(part);
        ARRAY_FREE(cover);
    }
}

#define LOAD_THROUGH_MAP_PTX                                                                                \
    ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry load(.param .align 8 .b8 map[128]) {\n" \
    ".reg .b64 %rd<3>; .reg .b32 %r<2>;\nmov.b64 %rd1, map; cvta.param.u64 %rd2, %rd1; mov.u32 %r1, 0;\n"   \
    "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%rd2, {%r1}], "    \
    "[%r1];\nret;\n}\n"

TEST(a_tensor_map_is_known_by_its_bytes_but_for_the_bit_that_is_cleared) {
    const uint64_t changes[] = {0, 1 << 21, 1 << 20};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        uint64_t words[TENSOR_MAP_SIZE / sizeof(uint64_t)] = {1, UINT32_MAX};
        begin();
        struct tensor_map_record map = {.region = region_of_range(buffer + 128, 64)};
        memcpy(map.bytes, words, sizeof words);
        script_send(RECORD_TENSOR_MAP, &map, NULL, 0);
        words[1] ^= changes[i];
        kernel = new_kernel_of("load", LOAD_THROUGH_MAP_PTX, COUNT_OF(words), 0, 0);
        AT(reads(one, buffer, BYTES));
        AT(writes(one, buffer, 128));
        AT(writes(one, buffer + 160, 4));
        AT(launch_with(other, kernel, words, COUNT_OF(words), 0));
        EXPECT(i < 2 ? "warning stream-race" : "");
        assert_int_equal(coverage_blind_total(&analysis.coverage), i == 2);
    }
}

#define LOOK_BACK_PTX                                                                                                \
    ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry look(.param .u64 p) {\n"                         \
    ".reg .b64 %rd<5>; .reg .b32 %r<3>;\nld.param.u64 %rd1, [p]; ld.global.u8 %r1, [%rd1]; cvt.u64.u32 %rd2, %r1;\n" \
    "sub.s64 %rd3, %rd1, %rd2; ld.global.u8 %r2, [%rd3]; st.global.u8 [%rd1], %r2;\nret;\n}\n"

TEST(a_bound_that_starts_in_a_freed_neighbour_is_no_use_of_that) {
    begin();
    const uint64_t pool = UINT64_C(1) << 40;
    for (uint64_t i = 0; i < 2; i++)
        script_send(
            RECORD_STREAM_ALLOC,
            &(struct memory_record){
                .call = script_call(0), .stream = one, .address = pool + 512 * i, .size = 512, .memory = MEMORY_POOL},
            NULL, 0);
    AT(free_in(one, pool));
    AT(launch(one, new_kernel("look", LOOK_BACK_PTX), pool + 512, 0));
    EXPECT("");
}

TEST(operands_that_overrun_their_record_are_refused) {
    struct {
        struct launch_record launch;
        struct library_call_item call;
        struct library_operand_item operand;
    } record = {{{sizeof record, RECORD_LAUNCH, 0}, .call.flags = WORK_IN_LIBRARY_CALL}, .call.count = 1};
    assert_true(record_is_valid(&record.launch.head));
    record.call.count = 2;
    assert_false(record_is_valid(&record.launch.head));
    record.launch.head.size = sizeof record.launch;
    assert_false(record_is_valid(&record.launch.head));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sure_operand_gives_an_error_that_names_it),
        cmocka_unit_test(calls_that_only_read_are_no_race_whatever_their_kernels_are_handed),
        cmocka_unit_test(a_bound_gives_a_warning),
        cmocka_unit_test(the_work_of_one_call_never_races_with_itself),
        cmocka_unit_test(a_kernel_on_the_librarys_own_stream_has_only_what_it_is_handed),
        cmocka_unit_test(a_workspace_is_a_race_only_if_both_calls_use_it),
        cmocka_unit_test(a_partial_call_keeps_its_other_pointers_suspect_and_is_a_blind_spot),
        cmocka_unit_test(a_captured_call_keeps_its_operands),
        cmocka_unit_test(a_triangles_pieces_are_its_elements),
        cmocka_unit_test(the_halves_of_a_large_matrix_race_only_on_the_diagonal),
        cmocka_unit_test(a_tensor_lies_between_its_part_and_its_cover),
        cmocka_unit_test(a_tensor_map_is_known_by_its_bytes_but_for_the_bit_that_is_cleared),
        cmocka_unit_test(a_bound_that_starts_in_a_freed_neighbour_is_no_use_of_that),
        cmocka_unit_test(operands_that_overrun_their_record_are_refused),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    analysis_free(&analysis);
    return failures;
}
