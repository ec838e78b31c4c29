// What a stack makes of Python frames and NVTX ranges.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "base/text.h"
#include "symbols/python_lines.h"
#include "symbols/stack.h"
#include "trace/schema.h"
#include "trace/script_frames.h"

struct given_frame {
    uint32_t line;
    const char *strings[FRAME_STRINGS];
};

static const struct given_frame runtime = {0, {"cudaMemcpyAsync", "", "libcudart.so.13", ""}};
static const struct given_frame torch = {0, {"at::native::copy_", "", "libtorch_cuda.so", ""}};
static const struct given_frame package = {40, {"array_copy", "../numpy/copy.c", "_multiarray.so", ""}};
static const struct given_frame interpreter = {900, {"cfunction_call", "methodobject.c", "python3.12", "call();"}};
static const struct given_frame layer = {7, {"forward", "/env/site-packages/torch/nn.py", PYTHON_MODULE, "x.to(d)"}};
static const struct given_frame user = {3, {"step", "train.py", PYTHON_MODULE, "model(x[n // 2])"}};
static const struct given_frame forward = {0, {"forward", "", NVTX_MODULE, ""}};
static const struct given_frame train = {0, {"train", "", NVTX_MODULE, ""}};

static struct stack *stack_of(const struct given_frame *frames, uint32_t count) {
    struct text tail = {0};
    for (size_t i = 0; i < count; i++)
        text_add_bytes(&tail, (const char *)&(struct frame_item){.line = frames[i].line}, sizeof(struct frame_item));
    for (size_t i = 0; i < count; i++)
        for (size_t part = 0; part < FRAME_STRINGS; part++)
            text_add_bytes(&tail, frames[i].strings[part], strlen(frames[i].strings[part]) + 1);
    struct record *record =
        record_create(RECORD_FRAMES, &(struct frames_record){.count = count}, tail.chars, tail.length);
    struct stack *stack = stack_create(record, NULL);
    free(record);
    free(tail.chars);
    return stack;
}

#define STACK(...) stack_of((struct given_frame[]){__VA_ARGS__}, COUNT_OF(((struct given_frame[]){__VA_ARGS__})))

static uint64_t site_and_release(struct stack *stack) {
    uint64_t site = stack->site.users;
    stack_release(stack);
    return site;
}

static void the_users_line_leads_and_the_library_is_still_known(void **state) {
    (void)state;
    struct stack *stack = STACK(runtime, torch, package, interpreter, layer, user);
    assert_string_equal(stack_top(stack)->file, "train.py");
    assert_string_equal(stack->library, "libtorch_cuda");
    assert_string_equal(stack->runtime_call, "cudaMemcpyAsync");
    assert_null(stack->entry);
    assert_null(stack->ranges);
    stack_release(stack);
}

static void a_site_is_the_users_whole_line(void **state) {
    (void)state;
    struct given_frame other = user;
    other.strings[3] = "model(x[n // 3])";
    uint64_t site = site_and_release(STACK(runtime, torch, interpreter, layer, user));
    assert_int_equal(site, site_and_release(STACK(runtime, package, user)));
    assert_int_not_equal(site, site_and_release(STACK(runtime, torch, interpreter, layer, other)));
}

static void ranges_are_neither_frames_nor_part_of_a_site(void **state) {
    (void)state;
    struct stack *stack = STACK(runtime, torch, forward, train);
    assert_string_equal(stack->ranges, "train/forward");
    assert_int_equal(stack->frames.count, 2);
    assert_int_equal(site_and_release(stack), site_and_release(STACK(runtime, torch)));
}

static void a_closed_librarys_own_frames_are_no_part_of_a_site(void **state) {
    (void)state;
    const struct given_frame inner = {0, {"", "", "libcublasLt.so.13", ""}},
                             other = {0, {"heuristic", "", "libcublasLt.so.13", ""}};
    const struct given_frame call = {0, {"cublasLtMatmul", "", "libcublasLt.so.13", ""}};
    struct stack *stack = STACK(inner, call, torch), *again = STACK(other, inner, call, torch);
    assert_true(stack->site.precise == again->site.precise && stack->site.former != again->site.former);
    assert_string_equal(stack_top(stack)->module, "libtorch_cuda.so");
    stack_release(stack);
    stack_release(again);
}

// The call is on the last line.
static uint32_t flags_of(const char *code) {
    struct source_line lines[8];
    char *copy = alloc_string(code), *rest = copy;
    size_t count = 0;
    for (char *line; (line = strsep(&rest, "\n")); count++)
        lines[count] = (struct source_line){line + strspn(line, " "), .indent = (uint32_t)strspn(line, " ")};
    uint32_t flags = python_line_flags(lines, count, 0, count - 1);
    free(copy);
    return flags;
}

static void python_lines_show_who_chose_a_stream(void **state) {
    (void)state;
    static const char *const in_block[] = {"with torch.cuda.stream(s):\n  if x:\n# why\n\n    f()",
                                           "with self.copy_stream: f()", "with (\n  a(),\n  streams[0],\n):\n  f()",
                                           "with cupy.cuda.Stream() as s:\n  f()",
                                           "with torch.cuda.StreamContext(s):\n  f()"};
    static const char *const outside[] = {
        "with open(path) as stream:\n  f()", "with open('stream') as f:\n  f()",
        "with Streamer():\n  f()",           "with get(url, stream=True):\n  f()",
        "with s.stream():\n  g()\nf()",      "f(non_blocking=False)  # non_blocking=True"};
    for (size_t i = 0; i < COUNT_OF(in_block); i++)
        assert_int_equal(flags_of(in_block[i]), LINE_IN_STREAM_BLOCK);
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        assert_int_equal(flags_of(outside[i]), 0);
    assert_int_equal(flags_of("x.to(d, non_blocking = True)"), LINE_DOES_NOT_WAIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_users_line_leads_and_the_library_is_still_known),
        cmocka_unit_test(a_closed_librarys_own_frames_are_no_part_of_a_site),
        cmocka_unit_test(python_lines_show_who_chose_a_stream),
        cmocka_unit_test(a_site_is_the_users_whole_line),
        cmocka_unit_test(ranges_are_neither_frames_nor_part_of_a_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
