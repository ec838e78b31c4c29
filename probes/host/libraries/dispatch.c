#include "host/libraries/dispatch.h"

#include <stdatomic.h>

enum { USUAL_OPERANDS = 8 };

#define FOUR(words, at) (words)[at], (words)[(at) + 1], (words)[(at) + 2], (words)[(at) + 3]
#define SIXTEEN(words, at) FOUR(words, at), FOUR(words, (at) + 4), FOUR(words, (at) + 8), FOUR(words, (at) + 12)

// A function ignores the arguments that it does not take.
static uint64_t call_original(const struct hook *hook, const struct raw_arguments *raw) {
    _Static_assert(PARAMETERS_MAX == 32 && RAW_WORDS_MAX == 32, "all of them are passed on");
    return ((uint64_t(*)(double, double, double, double, ...))hook->original)(
        FOUR(raw->reals, 0), SIXTEEN(raw->words, 0), SIXTEEN(raw->words, 16));
}

static int64_t value_of(uint64_t word, enum parameter_kind kind, bool wide) {
    if (kind == PARAMETER_TYPE)
        return data_type_bits((int32_t)word);
    return kind == PARAMETER_WORD || (kind == PARAMETER_SIZE && wide) ? (int64_t)word : (int32_t)word;
}

// What a library calls on its user's behalf is a part of the outer call.
uint64_t dispatch(const struct hook *hook, const struct raw_arguments *raw) {
    static atomic_uint serials;
    if (streamsan_library_call())
        return call_original(hook, raw);
    const struct function *function = &hook->function;
    int64_t arguments[VOCABULARY_MAX] = {0};
    for (size_t i = 0; i < function->parameter_count; i++)
        if (function->words[i] < VOCABULARY_MAX)
            arguments[function->words[i]] =
                value_of(raw->words[i], function->library->vocabulary[function->words[i]].kind, function->wide);
    struct invocation invocation = {.call = {.function = function->name, .serial = ++serials},
                                    .function = function,
                                    .instance = hook->instance,
                                    .arguments = arguments};
    shim_set_library_call(&invocation.call);
    if (function->row->describe) {
        ARRAY_RESERVE(invocation.call.operands, USUAL_OPERANDS);
        function->row->describe(&invocation);
    }
    uint64_t status = call_original(hook, raw);
    if (function->row->note && (int)status == 0)
        function->row->note(&invocation);
    shim_set_library_call(NULL);
    ARRAY_FREE(invocation.call.operands);
    return status;
}

static void note_allocation(const struct record *record) {
    const struct memory_record *memory = (const struct memory_record *)record;
    struct invocation *invocation = (struct invocation *)streamsan_library_call();
    if (record->type == RECORD_ALLOC && invocation && memory->memory == MEMORY_DEVICE &&
        invocation->allocation_count < NOTED_ALLOCATIONS_MAX)
        invocation->allocations[invocation->allocation_count++] = (struct allocated){memory->address, memory->size};
}

__attribute__((constructor)) static void listen_to_records(void) {
    static struct shim_listener listener = {.record = note_allocation};
    shim_listen(&listener);
}
