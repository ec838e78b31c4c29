#include "host/libraries/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

extern const struct library cublas_library, cublaslt_library, cudnn_library, cudnn_graph_library, cufft_library,
    curand_library, cusolver_library, cusparse_library, nccl_library;

const struct library *const libraries[] = {
    &cublas_library, &cublaslt_library, &cudnn_library,    &cudnn_graph_library, &cufft_library,
    &curand_library, &cusolver_library, &cusparse_library, &nccl_library,        NULL,
};

// clang-format off
static const struct variant variants[] = {
    {"", 0, 0, 0, 0},
    {"S", 32, 32, 32, 32}, {"D", 64, 64, 64, 64}, {"C", 64, 64, 64, 32}, {"Z", 128, 128, 128, 64},
    {"s", 32, 32, 32, 32}, {"d", 64, 64, 64, 64}, {"c", 64, 64, 64, 32}, {"z", 128, 128, 128, 64},
    {"H", 16, 16, 16, 16},
    // Complex elements with a real result or scalar.
    {"Sc", 64, 32, 64, 32}, {"Dz", 128, 64, 128, 64}, {"Cs", 64, 32, 64, 32}, {"Zd", 128, 64, 128, 64},
    // Half or bfloat16 inputs with single-precision scalars.
    {"HSH", 16, 32, 16, 16}, {"HSS", 16, 32, 32, 16}, {"TST", 16, 32, 16, 16}, {"TSS", 16, 32, 32, 16},
};

enum {
    CUDA_R_32F = 0, CUDA_R_64F = 1, CUDA_R_16F = 2, CUDA_R_8I = 3, CUDA_C_32F = 4, CUDA_C_64F = 5, CUDA_C_16F = 6,
    CUDA_C_8I = 7, CUDA_R_8U = 8, CUDA_C_8U = 9, CUDA_R_32I = 10, CUDA_C_32I = 11, CUDA_R_32U = 12, CUDA_C_32U = 13,
    CUDA_R_16BF = 14, CUDA_C_16BF = 15, CUDA_R_4I = 16, CUDA_R_4U = 18, CUDA_R_16I = 20, CUDA_R_16U = 22,
    CUDA_R_64I = 24, CUDA_R_64U = 26, CUDA_R_8F_E4M3 = 28, CUDA_R_8F_E5M2 = 29, CUDA_R_8F_UE8M0 = 30,
    CUDA_R_4F_E2M1 = 33,
};

static const uint8_t type_bits[] = {
    [CUDA_R_4I] = 4, [CUDA_R_4U] = 4, [CUDA_R_4F_E2M1] = 4,
    [CUDA_R_8I] = 8, [CUDA_R_8U] = 8, [CUDA_R_8F_E4M3] = 8, [CUDA_R_8F_E5M2] = 8, [CUDA_R_8F_UE8M0] = 8,
    [CUDA_R_16F] = 16, [CUDA_R_16BF] = 16, [CUDA_R_16I] = 16, [CUDA_R_16U] = 16, [CUDA_C_8I] = 16, [CUDA_C_8U] = 16,
    [CUDA_R_32F] = 32, [CUDA_R_32I] = 32, [CUDA_R_32U] = 32, [CUDA_C_16F] = 32, [CUDA_C_16BF] = 32,
    [CUDA_R_64F] = 64, [CUDA_R_64I] = 64, [CUDA_R_64U] = 64, [CUDA_C_32F] = 64, [CUDA_C_32I] = 64, [CUDA_C_32U] = 64,
    [CUDA_C_64F] = 128,
};
// clang-format on

int data_type_bits(int64_t type) {
    return (uint64_t)type < COUNT_OF(type_bits) && type_bits[type] ? type_bits[type] : -1;
}

static bool is_word(const char *word, const char *text, size_t length) {
    return strncmp(word, text, length) == 0 && !word[length];
}

static const struct variant *variant_of(const char *letters, size_t length) {
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (is_word(variants[i].letters, letters, length))
            return &variants[i];
    return &variants[0];
}

static void read_parameters(struct function *function) {
    const struct parameter *vocabulary = function->library->vocabulary;
    for (const char *next = function->row->parameters; *next; next += strspn(next, " ")) {
        size_t length = strcspn(next, " "), word = 0;
        while (vocabulary[word].name && !is_word(vocabulary[word].name, next, length))
            word++;
        function->words[function->parameter_count++] = vocabulary[word].name ? (uint8_t)word : VOCABULARY_MAX;
        next += length;
    }
}

struct expansion {
    void (*visit)(void *self, const struct function *function);
    void *self;
};

static void append(struct function *function, const char *text, size_t length) {
    size_t used = strlen(function->symbol);
    snprintf(function->symbol + used, sizeof function->symbol - used, "%.*s", (int)length, text);
}

static void visit_named(const struct expansion *expansion, struct function *function) {
    const char *symbol = function->symbol, *version = strstr(symbol, "_v2");
    snprintf(function->name, sizeof function->name, "%.*s%s", (int)(version ? version - symbol : FUNCTION_NAME_MAX - 1),
             symbol, version ? version + strlen("_v2") : "");
    expansion->visit(expansion->self, function);
}

static void expand(const struct expansion *expansion, struct function function, const char *rest) {
    size_t plain = strcspn(rest, "{");
    append(&function, rest, plain);
    rest += plain;
    if (!*rest) {
        function.variant = function.variant ? function.variant : &variants[0];
        visit_named(expansion, &function);
        if (function.library->has_64_forms) {
            function.wide = true;
            append(&function, "_64", strlen("_64"));
            visit_named(expansion, &function);
        }
        return;
    }
    for (const char *end = strchr(rest, '}'); rest != end; rest += strcspn(rest, ",}")) {
        struct function chosen = function;
        size_t length = strcspn(++rest, ",}");
        append(&chosen, rest, length);
        chosen.variant = function.variant ? function.variant : variant_of(rest, length);
        expand(expansion, chosen, end + 1);
    }
}

void table_each_function(const struct library *library, void (*visit)(void *self, const struct function *function),
                         void *self) {
    for (const struct row *row = library->rows; row->name; row++) {
        struct function function = {library, row, .wide = row->detail & ROW_WIDE};
        read_parameters(&function);
        expand(&(struct expansion){visit, self}, function, row->name);
    }
}
