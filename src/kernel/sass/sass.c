// Remembers each pattern by all that it depends on: the launch's shape, the arguments that were read, and of a pointer
// that served only as an address, just its alignment.
#include "kernel/sass/sass.h"

#include "base/table.h"
#include "kernel/sass/pattern.h"
#include "kernel/sass/run/grid.h"

enum { REMEMBERED_BYTES_MAX = 512 << 10 };

struct remembered {
    struct pattern pattern;
    size_t size;
    UT_hash_handle hh;
    uint64_t key[];
};

struct sass_kernel {
    struct program *program;
    struct sass_inputs inputs;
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
        ARRAY_FREE(oldest->pattern.accesses);
        free(oldest);
    }
}

void sass_kernel_free(struct sass_kernel *kernel) {
    if (!kernel)
        return;
    forget_down_to(kernel, 0);
    program_free(kernel->program);
    ARRAY_FREE(kernel->inputs.words);
    ARRAY_FREE(kernel->key);
    free(kernel);
}

// Returns its size in bytes.
static size_t make_key(struct sass_kernel *kernel, const struct sass_launch *launch) {
    const struct kernel_launch *shape = &launch->shape;
    const struct sass_pointer *pointer = launch->pointers, *end = pointer + launch->pointer_count;
    kernel->key.count = 0;
    ARRAY_PUSH(kernel->key, shape->arguments_size);
    for (int axis = 0; axis < 3; axis++)
        ARRAY_PUSH(kernel->key, (uint64_t)shape->grid[axis] << 32 | shape->block[axis]);
    for (size_t word = 0; word < kernel->inputs.words.count; word++) {
        uint8_t use = kernel->inputs.words.items[word];
        size_t offset = word * sizeof(uint64_t);
        if (!use)
            continue;
        while (pointer < end && pointer->offset < offset)
            pointer++;
        bool is_pointer = pointer < end && pointer->offset == offset;
        uint64_t mask = is_pointer ? (use & INPUT_PINNED ? UINT64_MAX : ALIGNMENT_MASK)
                                   : (use & INPUT_LOW ? UINT32_MAX : 0) | (use & INPUT_HIGH ? UINT64_MAX << 32 : 0);
        ARRAY_PUSH(kernel->key, is_pointer);
        ARRAY_PUSH(kernel->key, sass_argument_word(launch, offset) & mask);
    }
    return kernel->key.count * sizeof(uint64_t);
}

static struct remembered *emulate(struct sass_kernel *kernel, const struct sass_launch *launch, int64_t *budget) {
    struct machine machine;
    kernel->inputs.grew = false;
    machine_open(&machine, kernel->program, launch, &kernel->inputs);
    *budget -= grid_run(&machine, SASS_LAUNCH_BUDGET);
    struct pattern pattern = pattern_of(&machine);
    machine_close(&machine);

    size_t key_size = make_key(kernel, launch);
    struct remembered *added = alloc_zeroed(sizeof *added + key_size);
    added->pattern = pattern;
    added->size = sizeof *added + key_size + pattern.accesses.capacity * sizeof *pattern.accesses.items;
    memcpy(added->key, kernel->key.items, key_size);
    forget_down_to(kernel, kernel->inputs.grew ? 0 : REMEMBERED_BYTES_MAX);
    kernel->remembered_bytes += added->size;
    HASH_ADD_KEYPTR(hh, kernel->remembered, added->key, key_size, added);
    return added;
}

bool sass_evaluate(struct sass_kernel *kernel, const struct sass_launch *launch, int64_t *budget,
                   struct kernel_footprint *footprint) {
    struct remembered *found;
    size_t key_size = make_key(kernel, launch);
    HASH_FIND(hh, kernel->remembered, kernel->key.items, key_size, found);
    if (!found && *budget <= 0)
        return false;
    pattern_apply(&(found ? found : emulate(kernel, launch, budget))->pattern, launch, footprint);
    return true;
}
