// Finding PTX in each form that nvcc packs it in, whole and damaged.
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "base/text.h"
#include "support/random.h"
#include "unit/kernels/built.h"
#include "unit/kernels/exercise.h"

enum { MUTATIONS = 400 };

static const struct form {
    const char *file;
    unsigned device;
    unsigned mark; // __CUDA_ARCH__ of the PTX that should be found, plus 1 for sm_90a
    bool other_target;
    const char *why_not;
} FORMS[] = {
    {"sample.zstd.fatbin", 90, .mark = 900},
    {"sample.zstd.fatbin", 120, .mark = 900},
    {"sample.zstd.fatbin", 86, .why_not = "its PTX is for another architecture"},
    {"sample.lz4.fatbin", 90, .mark = 900},
    {"sample.plain.fatbin", 90, .mark = 900},
    {"sample.relocatable.fatbin", 90, .mark = 900},
    {"sample.several.fatbin", 86, .mark = 800},
    {"sample.several.fatbin", 90, .mark = 901},
    {"sample.several.fatbin", 100, .mark = 900},
    {"sample.older.fatbin", 90, .mark = 800, .other_target = true},
    {"sample.older.fatbin", 100, .mark = 800},
    {"sample.machine-code.fatbin", 90, .why_not = "no PTX in its binary"},
    {"sample.machine-code-lines.fatbin", 90, .mark = 900},
    {"sample.cubin", 90, .mark = 900},
    {"sample.ptx", 90, .mark = 900},
    {"sample.ptx", 80, .why_not = "its PTX is for another architecture"},
};

static void assert_marks(const char *ptx, unsigned mark) {
    const char *why_not;
    const uint64_t pointer = FAKE_POINTER(0);
    struct kernel_summary *summary = kernel_analyse(ptx, strlen(ptx), "mark_target", &why_not);
    struct kernel_footprint footprint = {0};
    assert_non_null(summary);
    kernel_evaluate(summary, &(struct kernel_launch){{1, 1, 1}, {1, 1, 1}, (const void *)&pointer, sizeof pointer},
                    &footprint);
    char *text = footprint_text(&footprint), *expected = alloc_format("read big_table+12:4; write p0+%u:1", mark);
    assert_string_equal(text, expected);
    free(text);
    free(expected);
    kernel_footprint_free(&footprint);
    kernel_summary_free(summary);
}

static void each_form_gives_the_ptx_that_the_device_runs(void **state) {
    (void)state;
    for (const struct form *form = FORMS; form < FORMS + COUNT_OF(FORMS); form++) {
        struct built built = built_open(form->file);
        struct kernel_source source = code_image_find_kernel(built.image, "mark_target", form->device, NULL);
        assert_string_equal(source.ptx ? "found" : source.why_not, form->why_not ? form->why_not : "found");
        assert_int_equal(source.other_target, form->other_target);
        if (source.ptx)
            assert_marks(source.ptx, form->mark);
        free(source.ptx);
        built_close(&built);
    }
}

static void bytes_after_the_image_are_ignored(void **state) {
    (void)state;
    for (const struct form *form = FORMS; form < FORMS + COUNT_OF(FORMS); form++) {
        static const char TRAILER[] = "\0.entry other() { ret; }";
        struct built built = built_open(form->file);
        struct text padded = {0};
        text_add_bytes(&padded, "x", 1); // which also takes it off its alignment
        text_add_bytes(&padded, built.bytes, built.size);
        text_add_bytes(&padded, TRAILER, sizeof TRAILER);
        assert_int_equal(exercise_image(padded.chars + 1, padded.length - 1, "mark_target"),
                         exercise_image(built.bytes, built.size, "mark_target"));
        assert_false(exercise_image(padded.chars + 1, padded.length - 1, "other"));
        free(padded.chars);
        built_close(&built);
    }
}

static void a_slice_holds_only_what_its_kernel_needs(void **state) {
    (void)state;
    char *directory = getcwd(NULL, 0);
    struct built built = built_open("sample.ptx");
    char *ptx = code_image_find_kernel(built.image, "mark_target", 90, directory).ptx;
    assert_non_null(strstr(ptx, "big_table[16384];"));
    assert_non_null(strstr(ptx, "\"tests/unit/kernels/sample.cu\""));
    assert_null(strstr(ptx, "unrelated"));
    assert_null(strstr(ptx, "//"));
    assert_in_range(strlen(ptx), 1, 1000);
    assert_string_equal(code_image_find_kernel(built.image, "big_table", 90, NULL).why_not, "its PTX lacks the kernel");
    free(ptx);
    free(directory);
    built_close(&built);
}

// The sample's PTX, padded to `size` and packed into a fat binary of one entry.
static struct built padded_image(const struct built *ptx, size_t size) {
    enum { HEADERS = 16 + 64, ROOM = 1 << 16 };
    char *text = alloc_zeroed(size);
    struct built built = {.bytes = alloc_zeroed(HEADERS + ROOM), .size = HEADERS + ROOM};
    memcpy(text, ptx->bytes, ptx->size);
    const uint64_t packed = ZSTD_compress(built.bytes + HEADERS, ROOM, text, size, 1);
    const uint64_t headers[] = {0x00100001BA55ED50, 64 + ROOM, 1 | 64ULL << 32, ROOM, packed,
                                90ULL << 32,        0,         0x8000,          0,    size};
    memcpy(built.bytes, headers, HEADERS);
    built.image = code_image_open(built.bytes, built.size);
    free(text);
    return built;
}

static void a_module_that_left_the_cache_is_unpacked_again(void **state) {
    (void)state;
    struct built ptx = built_open("sample.ptx"),
                 images[] = {padded_image(&ptx, 70 << 20), padded_image(&ptx, 70 << 20)};
    for (int turn = 0; turn < 3; turn++) {
        char *found = code_image_find_kernel(images[turn % 2].image, "mark_target", 90, NULL).ptx;
        assert_non_null(found);
        assert_marks(found, 900);
        free(found);
    }
    memset(images[1].bytes + 80, 0, 4); // shows only if it is read again
    assert_string_equal(code_image_find_kernel(images[1].image, "mark_target", 90, NULL).why_not,
                        "its binary is damaged");
    built_close(&images[0]);
    built_close(&images[1]);
    built_close(&ptx);
}

static void mutate(uint64_t *seed, char *bytes, size_t *size) {
    static const char LIKELY[] = "0123456789%{}[]();,.@!-+\n \xff";
    for (int edits = random_between(seed, 1, 3); edits && *size > 1; edits--) {
        size_t reach = random_between(seed, 0, 3) || *size < 128 ? *size : 128; // headers come first
        size_t at = random_next(seed) % reach, from = random_next(seed) % *size;
        size_t length = random_next(seed) % 40 % (*size - (at > from ? at : from));
        int kind = random_between(seed, 0, 9);
        if (kind == 0)
            *size = from + 1;
        else if (kind < 3)
            memmove(bytes + at, bytes + from, length);
        else if (kind < 5)
            bytes[at] = (char)random_next(seed);
        else
            bytes[at] = LIKELY[random_next(seed) % sizeof LIKELY];
    }
}

// Returns how many of the mutants could still be analysed.
static int exercise_mutants(uint64_t *seed, const char *bytes, size_t size, const char *kernel) {
    int analysed = 0;
    for (int i = 0; i < MUTATIONS; i++) {
        size_t left = size;
        char *mutant = alloc_copy(bytes, size);
        mutate(seed, mutant, &left);
        mutant = alloc_resize(mutant, left); // so that a sanitiser sees any read past the end
        analysed += exercise_image(mutant, left, kernel);
        exercise_ptx(mutant, left, kernel);
        free(mutant);
    }
    return analysed;
}

static void damaged_images_give_a_reason_or_a_result(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (const struct form *form = FORMS; form < FORMS + COUNT_OF(FORMS); form++) {
        if (form->device != 90 || form->why_not)
            continue;
        struct built built = built_open(form->file);
        assert_in_range(exercise_mutants(&seed, built.bytes, built.size, "mark_target"), 1, MUTATIONS - 1);
        built_close(&built);
    }
}

static void damaged_kernels_give_a_reason_or_a_result(void **state) {
    static const char *const FILES[] = {"features.fatbin", "features-debug.fatbin"};
    static const char *const KERNELS[] = {"use_variables", "bulk_copies",       "follow_table",    "call_pointer",
                                          "recurse",       "generic_addresses", "huge_grid_stride"};
    (void)state;
    uint64_t seed = 2;
    for (size_t file = 0; file < COUNT_OF(FILES); file++) {
        struct built built = built_open(FILES[file]);
        for (size_t i = 0; i < COUNT_OF(KERNELS); i++) {
            char *ptx = code_image_find_kernel(built.image, KERNELS[i], 90, NULL).ptx;
            assert_in_range(exercise_mutants(&seed, ptx, strlen(ptx), KERNELS[i]), 1, MUTATIONS - 1);
            free(ptx);
        }
        built_close(&built);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_gives_the_ptx_that_the_device_runs),
        cmocka_unit_test(bytes_after_the_image_are_ignored),
        cmocka_unit_test(a_slice_holds_only_what_its_kernel_needs),
        cmocka_unit_test(a_module_that_left_the_cache_is_unpacked_again),
        cmocka_unit_test(damaged_images_give_a_reason_or_a_result),
        cmocka_unit_test(damaged_kernels_give_a_reason_or_a_result),
    };
    return cmocka_run_group_tests_name("kernel containers", tests, NULL, NULL) != 0;
}
