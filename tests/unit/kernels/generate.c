// generate SEED: prints random kernels for the corpus. Each index stays inside its buffer, and no int overflows.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "support/random.h"

enum { KERNELS = 80, KERNELS_WITH_LANES = 20, LARGEST = 30000, MOST_NAMES = 24 };

struct term {
    char *text;
    long bound; // of its magnitude
};

static uint64_t seed;
static struct term names[MOST_NAMES];
static int name_count, serial;
static bool reads_lanes;

static int between(int low, int high) {
    return random_between(&seed, low, high);
}

static struct term leaf(void) {
    if (between(0, 40) == 0)
        return (struct term){alloc_format("data[%d + threadIdx.x]", between(0, 99)), 63};
    if (between(0, 4) == 0) {
        int number = between(0, 1) ? between(-3, 9) : 1 << between(1, 6);
        return (struct term){alloc_format("(%d)", number), abs(number)};
    }
    struct term name = names[between(between(0, 1) ? name_count - 3 : 0, name_count - 1)];
    return (struct term){alloc_string(name.text), name.bound};
}

static char *condition(int depth);

static struct term combine(struct term a, struct term b) {
    long larger = a.bound > b.bound ? a.bound : b.bound;
    int small = between(1, 12), power = 1 << between(1, 7);
    switch (between(0, 21)) {
    case 0:
    case 1:
        return (struct term){alloc_format("(%s - %s)", a.text, b.text), a.bound + b.bound};
    case 2:
    case 3:
        return (struct term){alloc_format("(%s * %s)", a.text, b.text), a.bound * b.bound};
    case 4:
    case 5:
        return (struct term){alloc_format("(%s * %d + %s)", a.text, power, b.text), a.bound * power + b.bound};
    case 6:
        return (struct term){alloc_format("(%s %c %d)", a.text, "/%"[between(0, 1)], small), a.bound};
    case 7:
        return (struct term){alloc_format("(%s %c m)", a.text, "/%"[between(0, 1)]), a.bound};
    case 15:
        return (struct term){alloc_format("(%s / m * %d + %s %% m)", a.text, small, a.text), a.bound * (small + 1)};
    case 8:
        return (struct term){alloc_format("(%s >> %d)", a.text, between(1, 5)), a.bound + 1};
    case 9:
        return (struct term){alloc_format("(%s & %d)", a.text, between(0, 1) ? power - 1 : -power), a.bound + power};
    case 10:
        return (struct term){alloc_format("(%s %c %s)", a.text, "&|^"[between(0, 2)], b.text), 2 * larger + 1};
    case 11:
        return (struct term){alloc_format("%s(+%s, +%s)", between(0, 1) ? "min" : "max", a.text, b.text), larger};
    case 12:
        return (struct term){alloc_format("(int)(%s char)%s", between(0, 1) ? "signed" : "unsigned", a.text), 255};
    case 13:
        return (struct term){alloc_format("(int)((unsigned)%s %% %d)", a.text, small), small};
    case 14: {
        char *test = condition(0), *text = alloc_format("(%s ? +%s : +%s)", test, a.text, b.text);
        free(test);
        return (struct term){text, larger};
    }
    default:
        return (struct term){alloc_format("(%s + %s)", a.text, b.text), a.bound + b.bound};
    }
}

static struct term term(int depth, long limit) {
    for (;;) {
        struct term result = leaf();
        if (depth && between(0, 3)) {
            struct term a = term(depth - 1, limit), b = term(depth - 1, limit);
            free(result.text);
            result = combine(a, b);
            free(a.text);
            free(b.text);
        }
        if (result.bound <= limit)
            return result;
        free(result.text);
    }
}

static char *condition(int depth) {
    static const char *const COMPARISONS[] = {"<", "<", "<=", ">", ">=", "==", "!="};
    char *left, *right, *text;
    if (depth && between(0, 2) == 0) {
        left = condition(depth - 1);
        right = condition(depth - 1);
        text = alloc_format("(%s %s %s)", left, between(0, 1) ? "&&" : "||", right);
    } else {
        const char *type = between(0, 5) ? "int" : between(0, 1) ? "unsigned" : "size_t";
        left = term(1, LARGEST).text;
        right = term(1, LARGEST).text;
        text = alloc_format("((%s)%s %s (%s)%s)", type, left, COMPARISONS[between(0, 6)], type, right);
    }
    free(left);
    free(right);
    return text;
}

static void statements(int depth, int loops);

static void loop(int depth, int loops) {
    static const char *const STEPS[] = {
        "1", "1", "2", "3", "32", "m", "(int)blockDim.x", "(int)(blockDim.x * gridDim.x)"};
    struct term from = term(1, 130), to = term(1, 130);
    const char *step = STEPS[between(0, 7)];
    int id = serial++, form = between(0, 5);
    printf("{ int i%d = %s, end%d = %s;\n", id, from.text, id, to.text);
    if (form == 0)
        printf("for (; i%d >= end%d; i%d -= %s) {\n", id, id, id, step);
    else if (form == 1)
        printf("for (; i%d > 0; i%d >>= 1) {\n", id, id);
    else
        printf("for (; i%d < end%d; i%d += %s) {\n", id, id, id, step);
    names[name_count++] = (struct term){alloc_format("i%d", id), 260};
    statements(depth - 1, loops + 1);
    printf("}\n");
    if (between(0, 2) == 0) // what follows may use the counter's final value
        statements(0, loops);
    printf("}\n");
    free(names[--name_count].text);
    free(from.text);
    free(to.text);
}

// The compiler may load the whole vector for some of its lanes, or both sides of a choice.
static void read_lanes(void) {
    struct term index = term(1, LARGEST / 16);
    char *test = condition(0);
    int first = between(0, 3), second = (first + between(1, 3)) % 4, third = between(0, 3), form = between(0, 2);
    printf("{ const generated_lanes *lanes = vectors + %s;\n", index.text);
    if (form == 0)
        printf("kept = lanes->of[%d] + lanes->of[%d] + lanes->of[%d];\n", first, second, third);
    else if (form == 1)
        printf("kept = %s ? lanes->of[%d] : lanes->of[%d];\n", test, first, second);
    else
        printf("kept = lanes->of[%d] + (%s ? lanes->of[%d] : 0);\n", first, test, second);
    printf("*(volatile int *)a = kept; }\n"); // so that no load is dead
    free(test);
    free(index.text);
}

static void statement(int depth, int loops) {
    static const char *const JUMPS[] = {"return", "break", "continue"};
    int kind = depth ? between(0, 9) : between(0, 5);
    char *text = kind < 5 ? term(2, LARGEST).text : condition(1);
    if (kind < 3) {
        printf("%c[%s] = 1;\n", "ab"[between(0, 1)], text);
    } else if (kind == 3) {
        printf("*cursor = 1;\ncursor += %d;\n", between(-2, 3));
    } else if (kind == 4) {
        printf("kept = %s;\n", text);
    } else if (kind == 5) {
        printf("if (%s) %s;\n", text, JUMPS[loops ? between(0, 2) : 0]);
    } else if (kind < 8 || loops == 2) {
        printf("if (%s) {\n", text);
        statements(depth - 1, loops);
        printf("} else {\n");
        if (between(0, 1))
            statements(depth - 1, loops);
        printf("}\n");
    } else {
        loop(depth, loops);
    }
    free(text);
}

static void statements(int depth, int loops) {
    for (int count = between(1, 3); count; count--) {
        if (reads_lanes && between(0, 2) == 0)
            read_lanes();
        statement(depth, loops);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        long bound;
    } GIVEN[] = {{"kept", LARGEST},
                 {"(int)threadIdx.y", 2},
                 {"(int)blockIdx.x", 3},
                 {"(int)blockDim.x", 32},
                 {"m", 20},
                 {"k", 20},
                 {"(int)threadIdx.x", 31},
                 {"n", 120},
                 {"id", 127},
                 {"flat", 127}};
    seed = hash_string(0, argc > 1 ? argv[1] : "");
    for (size_t i = 0; i < sizeof GIVEN / sizeof *GIVEN; i++)
        names[name_count++] = (struct term){alloc_string(GIVEN[i].name), GIVEN[i].bound};
    printf("#ifdef __CUDACC__\n#pragma nv_diag_suppress 68, 177, 186, 514, 550\n#endif\n");
    printf("struct alignas(16) generated_lanes { int of[4]; };\n");
    for (int i = 0; i < KERNELS; i++) {
        reads_lanes = i >= KERNELS - KERNELS_WITH_LANES;
        printf("KERNEL generated_%d(int *a, short *b, char *cursor, const volatile int *data, int n, int m, int k, "
               "const generated_lanes *%s vectors) {\n"
               "int id = blockIdx.x * blockDim.x + threadIdx.x, flat = blockIdx.x * 32 + threadIdx.x, kept = 0;\n",
               i, i % 2 ? "__restrict__" : ""); // nvcc marks a widened load with its pragma only without it
        statements(3, 0);
        printf(
            "a[kept] = 1;\n}\nCASE(generated_%d, SOUND) {\n"
            "launch(generated_%d, pick(1, 4), dim3(pick(0, 1) ? 32 : pick(1, 32), pick(1, 3)), buffer, buffer, buffer, "
            "buffer, pick(0, 120), pick(1, 20), pick(-20, 20), buffer);\n}\n",
            i, i);
    }
    return 0;
}
