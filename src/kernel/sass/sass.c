// Remembers each pattern by all that it depends on: the launch's shape, the arguments that decided something, and of a
// pointer that served only as an address, just its alignment.
#include "kernel/sass/sass.h"

#include "base/table.h"
#include "kernel/sass/pattern.h"
#include "kernel/sass/run/grid.h"
#include "kernel/sass/run/scalars.h"

enum { REMEMBERED_BYTES_MAX = 1 << 20, SIGNATURES_MAX = 16 };

// Launches that take other paths depend on other arguments.
struct signature {
    uint64_t number; // never reused
    struct sass_inputs inputs;
};

struct remembered {
    struct pattern pattern;
    size_t size;
    UT_hash_handle hh;
    uint64_t key[];
};

struct sass_kernel {
    struct program *program;
    ARRAY(struct signature) signatures; // the latest to serve first
    uint64_t signatures_made;
    struct remembered *remembered; // oldest first
    size_t remembered_bytes;
    ARRAY(uint64_t) key; // of the launch in hand
};

struct sass_kernel *sass_kernel_create(struct machine_code *code, const char *listing, const char **why_not) {
    struct program *program = program_create(code, listing, why_not);
    return program ? alloc_copy(&(struct sass_kernel){.program = program}, sizeof(struct sass_kernel)) : NULL;
}

static void forget_down_to(struct sass_kernel *kernel, size_t bytes) {
    HASH_EACH (oldest, kernel->remembered) {
        if (kernel->remembered_bytes <= bytes)
            return;
        kernel->remembered_bytes -= oldest->size;
        HASH_DEL(kernel->remembered, oldest);
        pattern_free(&oldest->pattern);
        free(oldest);
    }
}

void sass_kernel_free(struct sass_kernel *kernel) {
    if (!kernel)
        return;
    forget_down_to(kernel, 0);
    program_free(kernel->program);
    ARRAY_EACH (signature, kernel->signatures)
        sass_inputs_free(&signature->inputs);
    ARRAY_FREE(kernel->signatures);
    ARRAY_FREE(kernel->key);
    free(kernel);
}

static uint64_t mask_of_bytes(uint8_t bytes) {
    uint64_t mask = bytes == UINT8_MAX ? UINT64_MAX : 0;
    for (unsigned left = mask ? 0 : bytes; left; left &= left - 1)
        mask |= 0xffULL << 8 * __builtin_ctz(left);
    return mask;
}

// Returns its size in bytes.
static size_t make_key(struct sass_kernel *kernel, const struct signature *signature,
                       const struct sass_launch *launch) {
    const struct kernel_launch *shape = &launch->shape;
    const struct sass_pointer *pointer = launch->pointers, *end = pointer + launch->pointer_count;
    kernel->key.count = 0;
    ARRAY_PUSH(kernel->key, signature->number);
    ARRAY_PUSH(kernel->key, shape->arguments_size);
    for (int axis = 0; axis < 3; axis++)
        ARRAY_PUSH(kernel->key, (uint64_t)shape->grid[axis] << 32 | shape->block[axis]);
    for (size_t word = 0; word < signature->inputs.words.count; word++) {
        struct word_use use = signature->inputs.words.items[word];
        size_t offset = word * sizeof(uint64_t);
        if (!use.bytes)
            continue;
        while (pointer < end && pointer->offset < offset)
            pointer++;
        bool is_pointer = pointer < end && pointer->offset == offset;
        ARRAY_PUSH(kernel->key, is_pointer);
        ARRAY_PUSH(kernel->key, sass_argument_word(launch, offset) &
                                    (is_pointer && !use.pinned ? ALIGNMENT_MASK : mask_of_bytes(use.bytes)));
    }
    ARRAY_EACH (test, signature->inputs.tests)
        ARRAY_PUSH(kernel->key, scalar_compute(&(struct micro){MICRO_COMPARE_REAL, .detail = test->detail},
                                               (uint32_t)sass_argument_word(launch, test->offset), test->other));
    return kernel->key.count * sizeof(uint64_t);
}

static void bring_to_front(struct sass_kernel *kernel, size_t index) {
    struct signature signature = kernel->signatures.items[index];
    ARRAY_REMOVE(kernel->signatures, index);
    ARRAY_INSERT(kernel->signatures, 0, signature);
}

// Takes over the inputs, and leaves their signature first.
static void adopt_inputs(struct sass_kernel *kernel, struct sass_inputs *inputs) {
    for (size_t i = 0; i < kernel->signatures.count; i++) {
        if (sass_inputs_equal(&kernel->signatures.items[i].inputs, inputs)) {
            sass_inputs_free(inputs);
            bring_to_front(kernel, i);
            return;
        }
    }
    if (kernel->signatures.count == SIGNATURES_MAX)
        sass_inputs_free(&kernel->signatures.items[--kernel->signatures.count].inputs);
    ARRAY_INSERT(kernel->signatures, 0, (struct signature){kernel->signatures_made++, *inputs});
}

static struct sass_launch as_run(const struct sass_kernel *kernel, struct sass_launch launch) {
    struct declared_shape declared = machine_code_shape(&kernel->program->code);
    launch.shape = launch_as_run(launch.shape, &declared);
    return launch;
}

static struct remembered *emulate(struct sass_kernel *kernel, const struct sass_launch *launch, int64_t *budget) {
    struct sass_launch run = as_run(kernel, *launch);
    struct machine machine;
    machine_open(&machine, kernel->program, &run);
    *budget -= grid_run(&machine, SASS_LAUNCH_BUDGET);
    struct pattern pattern = pattern_of(&machine);
    adopt_inputs(kernel, &machine.algebra.inputs.used);
    machine_close(&machine);

    size_t key_size = make_key(kernel, kernel->signatures.items, launch);
    struct remembered *added = alloc_zeroed(sizeof *added + key_size);
    added->pattern = pattern;
    added->size = sizeof *added + key_size + pattern.accesses.capacity * sizeof *pattern.accesses.items;
    memcpy(added->key, kernel->key.items, key_size);
    forget_down_to(kernel, REMEMBERED_BYTES_MAX);
    kernel->remembered_bytes += added->size;
    HASH_ADD_KEYPTR(hh, kernel->remembered, added->key, key_size, added);
    return added;
}

static struct remembered *recall(struct sass_kernel *kernel, const struct sass_launch *launch) {
    struct remembered *found = NULL;
    for (size_t i = 0; i < kernel->signatures.count && !found; i++) {
        size_t key_size = make_key(kernel, &kernel->signatures.items[i], launch);
        HASH_FIND(hh, kernel->remembered, kernel->key.items, key_size, found);
        if (found && i)
            bring_to_front(kernel, i);
    }
    return found;
}

bool sass_evaluate(struct sass_kernel *kernel, const struct sass_launch *launch, int64_t *budget,
                   struct kernel_footprint *footprint) {
    struct remembered *found = recall(kernel, launch);
    if (!found && *budget <= 0)
        return false;
    pattern_apply(&(found ? found : emulate(kernel, launch, budget))->pattern, launch, footprint);
    return true;
}

static void apply_with_loaded(const struct pattern *pattern, struct sass_launch launch,
                              const struct pointer_loads *loads, struct kernel_footprint *footprint) {
    ARRAY(struct sass_pointer) pointers = {0};
    for (size_t i = 0; i < launch.pointer_count; i++)
        ARRAY_PUSH(pointers, launch.pointers[i]);
    for (size_t i = 0; i < loads->arguments.count; i++)
        ARRAY_PUSH(pointers, (struct sass_pointer){(uint32_t)((loads->given + i) * sizeof(uint64_t)),
                                                   loads->arguments.items[i], true});
    launch.pointers = pointers.items;
    launch.pointer_count = pointers.count;
    pattern_apply(pattern, &launch, footprint);
    ARRAY_FREE(pointers);
}

bool sass_evaluate_in(struct sass_kernel *kernel, const struct sass_launch *launch, const struct known_memory *memory,
                      int64_t *budget, struct kernel_footprint *footprint) {
    struct sass_launch extended = as_run(kernel, *launch);
    struct pointer_loads loads;
    struct machine machine;
    if (*budget <= 0)
        return false;
    loads_open(&loads, memory, &extended.shape);
    machine_open(&machine, kernel->program, &extended);
    machine.loads = &loads;
    *budget -= grid_run(&machine, SASS_LAUNCH_BUDGET);
    struct pattern pattern = pattern_of(&machine);
    sass_inputs_free(&machine.algebra.inputs.used);
    machine_close(&machine);
    apply_with_loaded(&pattern, extended, &loads, footprint);
    pattern_free(&pattern);
    loads_close(&loads);
    return true;
}
