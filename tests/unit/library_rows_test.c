// The table of library functions: its rows against the libraries' headers, and what their describers make of calls.
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "host/libraries/cudnn_operations.h"
#include "host/libraries/dispatch.h"
#include "support/captured_shim.h"
#include "support/check.h"

static char *headers; // preprocessed, on one line

// A letter for each parameter that is not floating-point: a word, an int, or either of them for `_`.
static void add_declared(struct text *letters, const char *list) {
    for (const char *end; *list && *list != ')'; list = end + (*end == ',')) {
        end = list + strcspn(list, ",)");
        char *one = alloc_format(" %.*s ", (int)(end - list), list);
        static const char *const words[] = {
            "*",       "[",      "int64_t",  "long",   "size_t",   "Handle_t",    "Stream_t", "Descriptor_t",
            "Descr_t", "Desc_t", "Layout_t", "Info_t", "Params_t", "Generator_t", "Comm_t",   "Graph_t"};
        bool is_word = false, is_real = strstr(one, " float ") || strstr(one, " double ");
        for (size_t i = 0; i < COUNT_OF(words); i++)
            is_word |= strstr(one, words[i]) != NULL;
        text_add(letters, "%s", is_word ? "w" : is_real ? "" : "i");
        free(one);
    }
}

struct row_check {
    const struct row *row;
    bool has_header;
    unsigned declared, functions;
};

static void check_function(void *self, const struct function *function) {
    struct row_check *check = self;
    if (function->row != check->row && check->row && check->has_header && !check->declared)
        fail_msg("no header declares %s", check->row->name);
    check->declared = function->row == check->row ? check->declared : 0;
    check->row = function->row;
    char *start = alloc_format(" %s(", function->symbol);
    const char *found = strstr(headers, start);
    struct text declared = {0};
    if (found) {
        add_declared(&declared, found + strlen(start));
        check->declared++;
        check->functions++;
        if (declared.length != function->parameter_count)
            fail_msg("%s takes %zu, and its row has %u", function->symbol, declared.length, function->parameter_count);
    }
    const char *word = function->row->parameters;
    for (size_t i = 0; i < function->parameter_count; i++, word += strcspn(word, " "), word += *word == ' ') {
        if (function->words[i] == VOCABULARY_MAX) {
            if (word[0] != '_')
                fail_msg("%s has a word that is not in the vocabulary: %s", function->symbol, word);
            continue;
        }
        enum parameter_kind kind = function->library->vocabulary[function->words[i]].kind;
        if (found &&
            declared.chars[i] != (kind == PARAMETER_WORD || (kind == PARAMETER_SIZE && function->wide) ? 'w' : 'i'))
            fail_msg("parameter %zu of %s has another size", i + 1, function->symbol);
    }
    free(declared.chars);
    free(start);
}

TEST(each_row_has_the_parameters_that_its_header_declares) {
    char *path = alloc_format("%s/tests/library_headers.i", getenv("BUILD") ? getenv("BUILD") : "build");
    FILE *file = fopen(path, "r");
    free(path);
    if (!file || getline(&headers, &(size_t){0}, file) <= 0) {
        print_message("no library's header was found\n");
        skip();
    }
    fclose(file);
    unsigned functions = 0;
    for (const struct library *const *library = libraries; *library; library++) {
        size_t words = 0;
        while ((*library)->vocabulary[words].name)
            words++;
        assert_in_range(words, 1, VOCABULARY_MAX);
        char *prefix = alloc_format(" %.*s", (int)strcspn((*library)->file + 3, "["), (*library)->file + 3);
        struct row_check check = {.has_header = strstr(headers, prefix)};
        table_each_function(*library, check_function, &check);
        assert_true(!check.has_header || check.declared);
        for (const char *const *query = (*library)->queries; *query && check.has_header; query++)
            assert_non_null(strstr(headers, *query));
        functions += check.functions;
        free(prefix);
    }
    print_message("%u functions\n", functions);
    free(headers);
}

// A stand-in for any library. Its queries answer with these.
static struct {
    int64_t stream;
    int pointer_mode, ranks, rank;
} answers;
static struct text seen;
static uint64_t seen_words[PARAMETERS_MAX];

static int answer_stream(int64_t handle, int64_t *stream) {
    *stream = answers.stream;
    return !handle;
}

static int answer_pointer_mode(int64_t handle, int *mode) {
    *mode = answers.pointer_mode;
    return !handle;
}

static int answer_ranks(int64_t comm, int *ranks) {
    *ranks = answers.ranks;
    return !comm;
}

static int answer_rank(int64_t comm, int *rank) {
    *rank = answers.rank;
    return !comm;
}

static int answer_size(int64_t plan, size_t *size) {
    *size = 512;
    return !plan;
}

// As in "matrix A r 1000+16x3@32": a `?` marks a bound, and a step is its count and stride.
static uint64_t original(double a, double b, double c, double d, ...) {
    va_list words;
    va_start(words, d);
    for (size_t i = 0; i < PARAMETERS_MAX; i++)
        seen_words[i] = va_arg(words, uint64_t);
    va_end(words);
    const struct library_call *call = streamsan_library_call();
    seen.length = 0;
    text_add(&seen, "%s", call->flags & LIBRARY_CALL_PARTIAL ? "partial; " : "");
    ARRAY_EACH (operand, call->operands) {
        const struct library_operand_item *item = &operand->item;
        text_add(&seen, "%s %s%s%s%s %" PRIu64 "+%" PRIu64, operand->name, item->mode == ACCESS_READ ? "r" : "w",
                 item->flags & LIBRARY_OPERAND_BOUND ? "?" : "",
                 item->flags & LIBRARY_OPERAND_INDIRECT ? " through" : "",
                 item->flags & LIBRARY_OPERAND_LOWER   ? " lower"
                 : item->flags & LIBRARY_OPERAND_UPPER ? " upper"
                                                       : "",
                 item->region.start, item->region.width);
        for (size_t i = 0; i < REGION_STEPS && item->region.steps[i].count > 1; i++)
            text_add(&seen, "x%" PRIu64 "@%" PRIu64, item->region.steps[i].count, item->region.steps[i].stride);
        text_add(&seen, "; ");
    }
    return a + b + c + d != 0;
}

static void choose(void *self, const struct function *function) {
    struct hook *hook = self;
    if (strcmp(function->symbol, hook->function.symbol) == 0)
        hook->function = *function;
}

static const char *call_with(const char *symbol, struct raw_arguments arguments) {
    static struct instance blas, nccl, fft;
    blas = (struct instance){{(library_query *)(void *)answer_stream, (library_query *)(void *)answer_pointer_mode}};
    nccl = (struct instance){{(library_query *)(void *)answer_ranks, (library_query *)(void *)answer_rank}};
    fft = (struct instance){{(library_query *)(void *)answer_size}};
    struct hook hook = {.instance = starts_with(symbol, "nccl")    ? &nccl
                                    : starts_with(symbol, "cufft") ? &fft
                                                                   : &blas,
                        .original = (void *)original};
    snprintf(hook.function.symbol, sizeof hook.function.symbol, "%s", symbol);
    for (const struct library *const *library = libraries; *library; library++)
        table_each_function(*library, choose, &hook);
    assert_non_null(hook.function.row);
    assert_int_equal(dispatch(&hook, &arguments), 0);
    assert_memory_equal(seen_words, arguments.words, sizeof seen_words);
    assert_null(streamsan_library_call());
    return seen.chars;
}

#define CALL(symbol, ...) call_with(#symbol, (struct raw_arguments){.words = {__VA_ARGS__}})
#define AT(pointer) ((uint64_t)(uintptr_t)(pointer))

enum { HANDLE = 7, A = 1000, B = 2000, C = 3000, PLAIN = 0, TRANSPOSED = 1, LOWER = 0, UPPER = 1, UNIT = 1, HALF = 2 };
static const float one[2] = {1}, zero[2] = {0}, minus_zero = -0.0F;

static int reset(void **state) {
    (void)state;
    answers = (__typeof__(answers)){.ranks = 4, .rank = 1};
    return 0;
}

TEST(a_product_has_gaps_where_its_leading_dimensions_leave_them) {
    assert_string_equal(CALL(cublasSgemm_v2, HANDLE, PLAIN, TRANSPOSED, 4, 3, 2, AT(one), A, 5, B, 3, AT(zero), C, 8),
                        "matrix A r 1000+16x2@20; matrix B r 2000+24; matrix C w 3000+16x3@32; ");
    assert_string_equal(CALL(cublasGemmStridedBatchedEx, HANDLE, PLAIN, PLAIN, 2, 2, 2, AT(one), A, HALF, 2, 0, B, HALF,
                             2, -8, AT(zero), C, 0, 2, 10, 3, 68, 0),
                        "matrix A r 1000+8; matrix B r 1968+8x3@16; matrix C w 3000+16x3@40; ");
}

TEST(only_the_wide_forms_read_the_upper_half_of_a_size) {
    const uint64_t size = UINT64_C(1) << 32 | 2;
    assert_string_equal(CALL(cublasScopy_v2, HANDLE, size, A, 1, B, (uint32_t)-3),
                        "vector x r 1000+8; vector y w 2000+4x2@12; ");
    assert_string_equal(CALL(cublasScopy_v2_64, HANDLE, size, A, 0, B, 1),
                        "vector x r 1000+4; vector y w 2000+17179869192; ");
}

TEST(zero_sizes_touch_nothing_and_a_zero_alpha_makes_nothing_sure) {
    assert_string_equal(CALL(cublasSgemm_v2, HANDLE, PLAIN, PLAIN, 0, 3, 0, AT(one), A, 1, B, 1, AT(one), C, 1), "");
    assert_string_equal(CALL(cublasSgemm_v2, HANDLE, PLAIN, PLAIN, 1, 1, 0, AT(one), A, 1, B, 1, AT(one), C, 1),
                        "matrix C w? 3000+4; ");
    assert_string_equal(CALL(cublasSaxpy_v2, HANDLE, 2, AT(&minus_zero), A, 1, B, 1),
                        "vector x r? 1000+8; vector y w? 2000+8; ");
    assert_string_equal(CALL(cublasSgeam, HANDLE, PLAIN, PLAIN, 2, 1, AT(one), A, 2, AT(zero), B, 2, C, 2),
                        "matrix A r 1000+8; matrix C w 3000+8; ");
}

TEST(scalars_on_the_device_are_operands_and_are_not_read_here) {
    answers.pointer_mode = 1;
    assert_string_equal(CALL(cublasZaxpy_v2, HANDLE, 1, 8, A, 1, B, 1),
                        "alpha r 8+16; vector x r 1000+16; vector y w 2000+16; ");
    assert_string_equal(CALL(cublasScnrm2_v2, HANDLE, 1, A, 1, C), "vector x r 1000+8; the result w 3000+4; ");
    answers.pointer_mode = 0;
    assert_string_equal(CALL(cublasScnrm2_v2, HANDLE, 1, A, 1, C), "vector x r 1000+8; ");
}

TEST(a_triangle_is_half_a_matrix_and_a_unit_one_has_no_diagonal) {
    assert_string_equal(CALL(cublasStrsv_v2, HANDLE, UPPER, PLAIN, UNIT, 4, A, 10, B, 1),
                        "matrix A r upper 1040+4x3@4x3@40; vector x w 2000+16; ");
    assert_string_equal(CALL(cusolverDnDpotrf, HANDLE, LOWER, 3, A, 4, B, 10, C),
                        "matrix A w lower 1000+8x3@8x3@32; info w 3000+4; the workspace w 2000+80; ");
}

TEST(a_batch_of_pointers_reads_its_arrays_and_gives_each_matrix_its_shape) {
    assert_string_equal(
        CALL(cublasStrsmBatched, HANDLE, 0, LOWER, PLAIN, 0, 2, 1, AT(one), A, 2, B, 2, 5),
        "matrix A r 1000+40; matrix A r through lower 0+4x2@4x2@8; matrix B r 2000+40; matrix B w through 0+8; ");
}

TEST(a_handles_workspace_lasts_until_its_stream_is_set) {
    CALL(cublasSetWorkspace_v2, HANDLE, C, 256);
    assert_string_equal(CALL(cublasSscal_v2, HANDLE, 1, AT(one), A, 1),
                        "vector x w 1000+4; the workspace w 3000+256; ");
    CALL(cublasSetStream_v2, HANDLE, 0);
    assert_string_equal(CALL(cublasSscal_v2, HANDLE, 1, AT(one), A, 1), "vector x w 1000+4; ");
}

TEST(bad_arguments_are_left_for_the_library_to_refuse) {
    assert_string_equal(CALL(cublasSaxpy_v2, 0, 2, 0, A, 1, B, 1), "");
    assert_string_equal(CALL(cublasSaxpy_v2, HANDLE, (uint32_t)-1, 0, 0, 1, 0, 1), "");
    assert_string_equal(CALL(cublasCopyEx, HANDLE, 1, A, 999, 1, B, 0, 1), "partial; vector y w 2000+4; ");
    assert_string_equal(CALL(cufftExecC2C, 99, A, B, 1), "partial; ");
}

TEST(a_real_transform_has_half_a_spectrum_and_padded_rows_in_place) {
    enum { R2C = 0x2a, C2R = 0x2c };
    int plan = 5;
    CALL(cufftPlan2d, AT(&plan), 3, 4, R2C);
    assert_string_equal(CALL(cufftExecR2C, 5, A, B), "the output w 2000+72; the input r 1000+48; ");
    assert_string_equal(CALL(cufftExecR2C, 5, A, A), "the output w 1000+72; the input r 1000+16x3@24; ");
    CALL(cufftMakePlan1d, 5, 4, C2R, 1, 0);
    CALL(cufftSetWorkArea, 5, C);
    assert_string_equal(CALL(cufftExecC2R, 5, A, B),
                        "the output w 2000+16; the input r 1000+24; the input w? 1000+24; the work area w 3000+512; ");
    CALL(cufftXtSetCallback, 5, 0, 0, 0);
    assert_string_equal(CALL(cufftExecC2R, 5, A, B), "partial; ");
    CALL(cufftDestroy, 5);
}

enum { FLOAT32 = 7, COMM = 9 };

TEST(a_collectives_buffers_depend_on_the_rank) {
    assert_string_equal(CALL(ncclReduce, A, B, 2, FLOAT32, 0, 0, COMM, 0), "the send buffer r 1000+8; ");
    assert_string_equal(CALL(ncclBcast, A, 2, FLOAT32, 1, COMM, 0), "the send buffer r 1000+8; ");
    assert_string_equal(CALL(ncclBcast, A, 2, FLOAT32, 0, COMM, 0), "the receive buffer w 1000+8; ");
    assert_string_equal(CALL(ncclReduceScatter, A, B, 2, FLOAT32, 0, COMM, 0),
                        "the send buffer r 1000+32; the receive buffer w 2000+8; ");
    assert_string_equal(CALL(ncclAllGather, A + 8, A, 2, FLOAT32, COMM, 0),
                        "the send buffer r 1008+8; the receive buffer w 1000+8; the receive buffer w 1016+16; ");
}

TEST(the_outermost_end_of_a_group_has_the_operands_of_all_its_calls) {
    CALL(ncclGroupStart, 0);
    CALL(ncclSend, A, 2, FLOAT32, 0, COMM, 0);
    CALL(ncclGroupStart, 0);
    CALL(ncclRecv, B, 2, FLOAT32, 0, COMM, 0);
    assert_string_equal(CALL(ncclGroupEnd, 0), "");
    assert_string_equal(CALL(ncclGroupEnd, 0), "the send buffer r 1000+8; the receive buffer w 2000+8; ");
    assert_string_equal(CALL(ncclGroupEnd, 0), "");
}

enum { DESCRIPTOR = 15, UID = 906, DATA_TYPE = 901, SIZES = 902, STRIDES = 903 };
enum { OPERATION = 50, CONVOLUTION, GRAPH, ENGINE, CONFIGURATION, PLAN, PACK, SECOND_PLAN, LAST_DESCRIPTOR };

#define SET(descriptor, attribute, type, ...)                                                         \
    CALL(cudnnBackendSetAttribute, descriptor, attribute, type, COUNT_OF(((int64_t[]){__VA_ARGS__})), \
         AT(((int64_t[]){__VA_ARGS__})))

// Its descriptor is its uid.
static void make_image(int64_t uid, int64_t side) {
    SET(uid, UID, 0, uid);
    SET(uid, DATA_TYPE, 0, 0);
    SET(uid, SIZES, 0, 1, 1, side, side);
    SET(uid, STRIDES, 0, side * side, side * side, side, 1);
}

static const char *execute(int64_t plan) {
    SET(PACK, 1000, 0, 1, 2, 3);
    SET(PACK, 1001, 0, A, B, C);
    return CALL(cudnnBackendExecute, HANDLE, plan, PACK);
}

static void plan_convolution(int64_t window, int64_t stride, int64_t features) {
    for (int64_t descriptor = 1; descriptor < LAST_DESCRIPTOR; descriptor++)
        CALL(cudnnBackendDestroyDescriptor, descriptor);
    make_image(1, 4);
    make_image(2, window);
    make_image(3, features);
    SET(CONVOLUTION, 103, 0, stride, stride);
    SET(OPERATION, 704, DESCRIPTOR, 1);
    SET(OPERATION, 703, DESCRIPTOR, 2);
    SET(OPERATION, 705, DESCRIPTOR, 3);
    SET(OPERATION, 702, DESCRIPTOR, CONVOLUTION);
    SET(GRAPH, 801, DESCRIPTOR, OPERATION);
    SET(ENGINE, 201, DESCRIPTOR, GRAPH);
    CALL(cudnnBackendGetAttribute, ENGINE, 202, DESCRIPTOR, 1, 0, AT(&(int64_t){CONFIGURATION}));
    SET(PLAN, 401, DESCRIPTOR, CONFIGURATION);
    for (int64_t descriptor = 1; descriptor < PLAN; descriptor++)
        CALL(cudnnBackendDestroyDescriptor, descriptor);
}

TEST(a_plan_keeps_its_graphs_tensors_and_a_strided_window_skips_pixels) {
    plan_convolution(3, 1, 2);
    assert_string_equal(execute(PLAN), "tensor x r 1000+64; filter w r 2000+36; tensor y w 3000+16; ");
    plan_convolution(1, 2, 2);
    assert_string_equal(execute(PLAN),
                        "tensor x r? 1000+64; tensor x r 1000+4x2@8x2@32; filter w r 2000+4; tensor y w 3000+16; ");
}

TEST(a_plan_from_text_is_known_only_if_that_text_was_seen_written) {
    plan_convolution(3, 1, 2);
    CALL(cudnnBackendSetAttribute, SECOND_PLAN, 405, 0, 2, AT("{}"));
    assert_string_equal(execute(SECOND_PLAN), "partial; ");
    CALL(cudnnBackendGetAttribute, PLAN, 405, 0, 3, 0, AT("{}"));
    CALL(cudnnBackendSetAttribute, SECOND_PLAN, 405, 0, 2, AT("{}"));
    assert_string_equal(execute(SECOND_PLAN), "tensor x r 1000+64; filter w r 2000+36; tensor y w 3000+16; ");
}

TEST(a_tensor_in_an_unknown_role_makes_the_others_bounds) {
    plan_convolution(3, 1, 2);
    make_image(1, 2);
    make_image(2, 2);
    make_image(3, 2);
    SET(OPERATION, 1520, DESCRIPTOR, 1);
    SET(OPERATION, 1522, DESCRIPTOR, 2);
    SET(OPERATION, 9999, DESCRIPTOR, 3);
    SET(PLAN, 801, DESCRIPTOR, OPERATION);
    assert_string_equal(execute(PLAN), "partial; a product's matrix A r? 1000+16; a product's matrix C w? 2000+16; ");
}

// Against a window that is slid by hand.
TEST(every_pixel_that_a_window_surely_reads_is_read) {
    for (int64_t bits = 0; bits < 5 * 4 * 4 * 3 * 9; bits++) {
        int64_t size = 1 + bits % 5, stride = 1 + bits / 5 % 4, padding = bits / 20 % 4, dilation = 1 + bits / 80 % 3;
        int64_t side = 1 + bits / 240, reach = side + 2 * padding - (size - 1) * dilation - 1, read = 0, claimed = 0;
        if (reach < 0)
            continue;
        struct tensor image = {0, 8, 3, {{1, 1}, {1, 1}, {side, 1}}}, output = image;
        output.axes[2].size = reach / stride + 1;
        for (int64_t place = 0; place < output.axes[2].size * size; place++) {
            int64_t pixel = place / size * stride - padding + place % size * dilation;
            read |= pixel >= 0 && pixel < side ? 1 << pixel : 0;
        }
        bool whole = window_narrow(&(struct window){{size}, {padding}, {stride}, {dilation}}, &output, &image);
        for (int64_t i = 0; i < image.axes[2].size; i++)
            claimed |= 1 << (image.address + i * image.axes[2].stride);
        assert_int_equal(claimed & ~read, 0);
        assert_int_equal(whole, claimed == (1 << side) - 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_row_has_the_parameters_that_its_header_declares, reset),
        cmocka_unit_test_setup(a_product_has_gaps_where_its_leading_dimensions_leave_them, reset),
        cmocka_unit_test_setup(only_the_wide_forms_read_the_upper_half_of_a_size, reset),
        cmocka_unit_test_setup(zero_sizes_touch_nothing_and_a_zero_alpha_makes_nothing_sure, reset),
        cmocka_unit_test_setup(scalars_on_the_device_are_operands_and_are_not_read_here, reset),
        cmocka_unit_test_setup(a_triangle_is_half_a_matrix_and_a_unit_one_has_no_diagonal, reset),
        cmocka_unit_test_setup(a_batch_of_pointers_reads_its_arrays_and_gives_each_matrix_its_shape, reset),
        cmocka_unit_test_setup(a_handles_workspace_lasts_until_its_stream_is_set, reset),
        cmocka_unit_test_setup(bad_arguments_are_left_for_the_library_to_refuse, reset),
        cmocka_unit_test_setup(a_real_transform_has_half_a_spectrum_and_padded_rows_in_place, reset),
        cmocka_unit_test_setup(a_collectives_buffers_depend_on_the_rank, reset),
        cmocka_unit_test_setup(the_outermost_end_of_a_group_has_the_operands_of_all_its_calls, reset),
        cmocka_unit_test_setup(a_plan_keeps_its_graphs_tensors_and_a_strided_window_skips_pixels, reset),
        cmocka_unit_test_setup(a_plan_from_text_is_known_only_if_that_text_was_seen_written, reset),
        cmocka_unit_test_setup(a_tensor_in_an_unknown_role_makes_the_others_bounds, reset),
        cmocka_unit_test_setup(every_pixel_that_a_window_surely_reads_is_read, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
