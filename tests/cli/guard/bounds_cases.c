// A kernel whose PTX shows which pages of a large buffer it touches.
#include <fcntl.h>
#include <string.h>

#include "arch/machine.h"
#include "cli/guard/pretend.h"

enum { PAGES = 256, THREADS = 32, IMAGE = 1, COPY = 2, SCATTER, CHASE, SAMPLE };

#define KERNEL_PTX(name, body)                                                                              \
    ".visible .entry " name "(.param .u64 to, .param .u64 from) {\n.reg .b32 %r<3>; .reg .b64 %rd<5>;\n"    \
    "ld.param.u64 %rd1, [to]; ld.param.u64 %rd2, [from]; mov.u32 %r1, %tid.x; mul.wide.u32 %rd3, %r1, 8;\n" \
    "add.s64 %rd2, %rd2, %rd3; ld.global.u64 %rd4, [%rd2];\n" body " ret;\n}\n"

// clang-format off
static const char module[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
    KERNEL_PTX("copy", "add.s64 %rd1, %rd1, %rd3; st.global.u64 [%rd1], %rd4;")
    KERNEL_PTX("scatter", "shl.b64 %rd4, %rd4, 2; add.s64 %rd1, %rd1, %rd4; st.global.u32 [%rd1], %r1;")
    KERNEL_PTX("chase", "st.global.u32 [%rd4], %r1;")
    KERNEL_PTX("sample", "suld.b.1d.b32.trap {%r2}, [%rd1, {%r1}];");
// clang-format on

static void define_kernel(uint32_t id, const char *name) {
    struct image_record image = {{.type = RECORD_IMAGE}, IMAGE, .count = sizeof module};
    streamsan_emit(&image.head, sizeof image, module, sizeof module);
    struct kernel_record kernel = {{.type = RECORD_KERNEL}, id, 2, IMAGE, 90};
    struct {
        struct parameter_item parameters[2];
        char name[16];
    } tail = {{{0, 8}, {8, 8}}, ""};
    memcpy(tail.name, name, strlen(name));
    streamsan_emit(&kernel.head, sizeof kernel, &tail, sizeof tail);
}

static void launch_from_to(uint32_t kernel, const char *from, const char *to) {
    const void *arguments[] = {to, from};
    struct launch_record record = {
        {.type = RECORD_LAUNCH}, call_named("cuLaunchKernel", 0), STREAM, {1, 1, 1}, {THREADS, 1, 1}, kernel,
        sizeof arguments};
    streamsan_emit(&record.head, sizeof record, arguments, sizeof arguments);
}

static char *page(char *buffer, size_t number) {
    return buffer + number * PAGE;
}

static char *copy_within_arena(void) {
    char *arena = pinned((size_t)PAGES * PAGE);
    define_kernel(COPY, "copy");
    launch_from_to(COPY, page(arena, 10), page(arena, 20));
    return arena;
}

CASE(pages_beside_a_kernel) {
    char *arena = copy_within_arena();
    for (size_t number = 0; number < PAGES; number++) {
        EXPECT(is_readable(page(arena, number)) == (number != 20));
        EXPECT(is_writable(page(arena, number)) == (number != 10 && number != 20));
    }
    EXPECT(SYSTEM_CALL(read, (uintptr_t)open("/dev/zero", O_RDONLY), (uintptr_t)page(arena, 128), PAGE) == PAGE);
    load(page(arena, 10));
}

CASE(bounded_output_read_early) {
    load(page(copy_within_arena(), 20));
}

CASE(bounded_input_refilled) {
    store(page(copy_within_arena(), 10), 1);
}

CASE(bounds_follow_the_arguments) {
    char *arena = copy_within_arena();
    synchronize(STREAM);
    launch_from_to(COPY, page(arena, 10), page(arena, 30));
    EXPECT(!is_readable(page(arena, 30)));
    load(page(arena, 30));
}

CASE(unbounded_accesses_guard_whole_buffers) {
    char *indices = pinned((size_t)2 * PAGE), *target = pinned((size_t)2 * PAGE);
    define_kernel(SCATTER, "scatter");
    launch_from_to(SCATTER, indices, target);
    EXPECT(!is_readable(page(target, 1)) && is_writable(page(indices, 1)));
    synchronize(STREAM);
    define_kernel(CHASE, "chase");
    launch_from_to(CHASE, indices, target);
    EXPECT(!is_readable(page(indices, 1)));
    synchronize(STREAM);
    define_kernel(SAMPLE, "sample");
    launch_from_to(SAMPLE, indices, target);
    EXPECT(!is_readable(page(target, 1)));
}
