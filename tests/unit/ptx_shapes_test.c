// Random kernels of the shapes in which PTX names more, or fewer, bytes than are touched. They are written as PTX, as
// no source makes a compiler choose all of them. Each has its true bytes beside it, which the footprint must equal.
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "kernel/kernel.h"
#include "support/check.h"
#include "support/random.h"

enum { KERNELS = 500, VECTOR_BYTES = 32, THREADS_MAX = 4 * 4 * 16, VARIABLES = 4 };

static const uint64_t buffer = 0x7f0000000000;

struct drawn_kernel {
    struct text ptx;
    struct kernel_launch launch;
    uint32_t threads;
    uint64_t arguments[2]; // the buffer, and the choice
    enum access_mode mode;
    bool lanes[VECTOR_BYTES / 4], variables[VARIABLES];
};

static void draw_grid(struct drawn_kernel *kernel, uint64_t *seed) {
    uint32_t grid = random_between(seed, 1, 4), block = random_between(seed, 1, 16), cluster = 1;
    bool counts_clusters = random_between(seed, 0, 1);
    if (counts_clusters) {
        cluster = random_between(seed, 1, 4);
        text_add(&kernel->ptx, ".blocksareclusters .reqntid %u, 1, 1 .reqnctapercluster %u, 1, 1\n", block, cluster);
    }
    kernel->launch = (struct kernel_launch){.grid = {grid, 1, 1}, .block = {counts_clusters ? 1 : block, 1, 1}};
    kernel->threads = grid * cluster * block;
}

// A lane is left out by a sink, or for a load by the pragma. All registers that are loaded get used.
static void draw_vector(struct drawn_kernel *kernel, uint64_t *seed) {
    int width = 2 << random_between(seed, 0, 2), surely = random_between(seed, 0, width - 1);
    bool loads = random_between(seed, 0, 1), by_pragma = loads && random_between(seed, 0, 1);
    struct text lanes = {0};
    uint32_t mask = 0;
    for (int lane = 0; lane < width; lane++) {
        kernel->lanes[lane] = lane == surely || random_between(seed, 0, 1);
        mask |= kernel->lanes[lane] ? 0xfU << 4 * lane : 0;
        text_add(&lanes, "%s", lane ? ", " : "");
        if (kernel->lanes[lane] || by_pragma)
            text_add(&lanes, "%%v%d", lane);
        else
            text_add(&lanes, "_");
    }
    kernel->mode = loads ? ACCESS_READ : ACCESS_WRITE;
    if (by_pragma)
        text_add(&kernel->ptx, ".pragma \"used_bytes_mask %u\";\n", mask);
    if (loads)
        text_add(&kernel->ptx, "ld.global.v%d.b32 {%s}, [%%rd1];\n", width, lanes.chars);
    else
        text_add(&kernel->ptx, "st.global.v%d.b32 [%%rd1], {%s};\n", width, lanes.chars);
    for (int lane = 0; lane < width; lane++)
        text_add(&kernel->ptx, "st.shared.b32 [sink], %%v%d;\n", lane);
    free(lanes.chars);
}

// Each variable goes into one side of the choice or into both, as it is or through a product with itself.
static void draw_choice(struct drawn_kernel *kernel, uint64_t *seed) {
    kernel->arguments[1] = random_between(seed, 0, 1);
    text_add(&kernel->ptx, "mov.b32 %%a0, 0; mov.b32 %%b0, 0;\n");
    for (int i = 0; i < VARIABLES; i++) {
        int sides = random_between(seed, 1, 3);
        kernel->variables[i] = sides & (kernel->arguments[1] ? 1 : 2);
        text_add(&kernel->ptx, "ld.global.b32 %%x%d, [variable%d];\n", i, i);
        for (int side = 0; side < 2; side++) {
            char sum = "ab"[side];
            if (!(sides >> side & 1))
                text_add(&kernel->ptx, "mov.b32 %%%c%d, %%%c%d;\n", sum, i + 1, sum, i);
            else if (random_between(seed, 0, 1))
                text_add(&kernel->ptx, "add.s32 %%%c%d, %%%c%d, %%x%d;\n", sum, i + 1, sum, i, i);
            else
                text_add(&kernel->ptx, "mad.lo.s32 %%%c%d, %%x%d, %%x%d, %%%c%d;\n", sum, i + 1, i, i, sum, i);
        }
    }
    text_add(&kernel->ptx, "setp.ne.u64 %%p, %%rd3, 0; selp.b32 %%r4, %%a%d, %%b%d, %%p; st.shared.b32 [sink], %%r4;\n",
             VARIABLES, VARIABLES);
}

static void draw(struct drawn_kernel *kernel, uint64_t seed) {
    text_add(&kernel->ptx, ".version 9.0\n.target sm_100\n.address_size 64\n.shared .b32 sink;\n");
    for (int i = 0; i < VARIABLES; i++)
        text_add(&kernel->ptx, ".global .align 4 .b32 variable%d;\n", i);
    text_add(&kernel->ptx, ".visible .entry drawn(.param .u64 vectors, .param .u64 choice)\n");
    draw_grid(kernel, &seed);
    text_add(&kernel->ptx,
             "{ .reg .pred %%p; .reg .b32 %%r<5>, %%v<8>, %%x<4>, %%a<5>, %%b<5>; .reg .b64 %%rd<4>;\n"
             "ld.param.u64 %%rd0, [vectors]; ld.param.u64 %%rd3, [choice];\n"
             "mov.u32 %%r0, %%ctaid.x; mov.u32 %%r1, %%ntid.x; mov.u32 %%r2, %%tid.x;\n"
             "mad.lo.s32 %%r3, %%r0, %%r1, %%r2; mul.wide.u32 %%rd2, %%r3, %d; add.s64 %%rd1, %%rd0, %%rd2;\n",
             VECTOR_BYTES);
    draw_vector(kernel, &seed);
    draw_choice(kernel, &seed);
    text_add(&kernel->ptx, "ret; }\n");
    kernel->arguments[0] = buffer;
    kernel->launch.arguments = (const unsigned char *)kernel->arguments;
    kernel->launch.arguments_size = sizeof kernel->arguments;
}

static bool claims(const struct kernel_footprint *footprint, const char *variable, uint64_t address,
                   enum access_mode mode) {
    struct region word = region_of_range(address, 4);
    ARRAY_EACH (access, footprint->accesses)
        if (strcmp(access->variable ? access->variable : "", variable) == 0 &&
            region_overlap(&access->region, &word, NULL) != OVERLAP_NONE)
            return access->extent == EXTENT_TIGHT && access->mode == mode;
    return false;
}

static bool is_true_of(const struct drawn_kernel *kernel, const struct kernel_footprint *footprint) {
    bool good = !footprint->unknown;
    for (uint64_t offset = 0; offset < (uint64_t)(THREADS_MAX + 1) * VECTOR_BYTES; offset += 4)
        good &= claims(footprint, "", buffer + offset, kernel->mode) ==
                (offset / VECTOR_BYTES < kernel->threads && kernel->lanes[offset % VECTOR_BYTES / 4]);
    for (int i = 0; i < VARIABLES; i++) {
        char name[32];
        snprintf(name, sizeof name, "variable%d", i);
        good &= claims(footprint, name, 0, ACCESS_READ) == kernel->variables[i];
    }
    return good;
}

TEST(sinks_masks_choices_and_clusters_give_the_true_bytes) {
    struct kernel_footprint footprint = {0};
    for (uint64_t seed = 0; seed < KERNELS; seed++) {
        struct drawn_kernel kernel = {0};
        const char *why_not = "";
        draw(&kernel, hash_word(0, seed));
        struct kernel_summary *summary = kernel_analyse(kernel.ptx.chars, kernel.ptx.length, "drawn", &why_not);
        if (summary)
            kernel_evaluate(summary, &kernel.launch, &footprint);
        if (!summary || !is_true_of(&kernel, &footprint))
            fail_msg("%s choice %d of\n%s", summary ? "wrong for" : why_not, (int)kernel.arguments[1],
                     kernel.ptx.chars);
        kernel_summary_free(summary);
        free(kernel.ptx.chars);
    }
    kernel_footprint_free(&footprint);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sinks_masks_choices_and_clusters_give_the_true_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
