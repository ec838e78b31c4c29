#include "kernel/sass/pattern.h"

#include "base/text.h"
#include "kernel/sass/run/machine.h"

enum { GROUP_REGIONS_MAX = 64 };

static const char *const hidden_phrases[] = {
    [HIDDEN_INSTRUCTION] = "an instruction that is not known",
    [HIDDEN_CALL] = "a call of code that is not seen",
    [HIDDEN_TEXTURE] = UNKNOWN_THROUGH_TEXTURE,
    [HIDDEN_TENSOR_MAP] = UNKNOWN_THROUGH_TENSOR_MAP,
    [HIDDEN_BULK_COPY] = "a bulk copy",
    [HIDDEN_POINTER] = "a pointer loaded from memory",
    [HIDDEN_PATHS] = "its machine code has too many paths to follow",
};

static size_t offset_of(base argument) {
    return (size_t)(argument - FIRST_ARGUMENT_BASE) * sizeof(uint64_t);
}

// Bank 3 holds all of a module's __constant__ variables, side by side.
static void add_constants(struct pattern *pattern, const struct machine_code *code, struct kernel_access read) {
    ARRAY_EACH (symbol, code->symbols) {
        struct region whole = region_of_range(symbol->place, symbol->amount);
        struct kernel_access part = read;
        if (symbol->kind != SYMBOL_CONSTANT ||
            (read.extent != EXTENT_OPEN && region_overlap(&whole, &read.region, NULL) == OVERLAP_NONE))
            continue;
        if (read.extent == EXTENT_OPEN ||
            !(region_is_contiguous(&read.region) || region_covers(&whole, &read.region))) {
            part.region = whole;
            part.extent = EXTENT_BOUNDED;
        } else if (region_is_contiguous(&read.region)) {
            uint64_t start = read.region.start > whole.start ? read.region.start : whole.start;
            uint64_t end =
                region_end(&read.region) < region_end(&whole) ? region_end(&read.region) : region_end(&whole);
            part.region = region_of_range(start, end - start);
        }
        part.region.start -= whole.start;
        part.variable = code_symbol_name(code, symbol);
        ARRAY_PUSH(pattern->accesses, (struct pattern_access){part, CONSTANTS_BASE});
    }
}

static void add_access(struct pattern *pattern, const struct machine *machine, base from, struct kernel_access access) {
    const struct machine_code *code = &machine->program->code;
    if (from == CONSTANTS_BASE) {
        add_constants(pattern, code, access);
        return;
    }
    if (base_is_variable(from))
        access.variable = code_symbol_name(code, &code->symbols.items[from - FIRST_VARIABLE_BASE]);
    if (access.variable && access.mode == ACCESS_READ && kernel_variable_is_compilers(access.variable))
        return;
    if (access.extent != EXTENT_OPEN)
        access.region.start -= base_is_variable(from)   ? variable_address(from)
                               : base_is_argument(from) ? sass_argument_word(machine->launch, offset_of(from))
                                                        : 0;
    ARRAY_PUSH(pattern->accesses, (struct pattern_access){access, from});
}

// Whether all the bytes of a bound are sure anyway.
static bool adds_nothing(const struct touches *touches, const struct touch_group *bound, const struct region *region) {
    ARRAY_EACH (group, touches->groups) {
        if (group->kind.base != bound->kind.base || group->mode != bound->mode || group->kind.extent != EXTENT_TIGHT ||
            group->signals < bound->signals || group->polls < bound->polls || group->scope != bound->scope ||
            group->kind.before_dependency_wait < bound->kind.before_dependency_wait)
            continue;
        for (size_t i = 0; i < group->regions.count && i < GROUP_REGIONS_MAX; i++)
            if (region_covers(&group->regions.items[i], region))
                return true;
    }
    return false;
}

static int by_falling_size(const void *one, const void *other) {
    uint64_t a = region_byte_count(one), b = region_byte_count(other);
    return a != b ? (a < b) - (a > b) : memcmp(one, other, sizeof(struct region));
}

// Of too many regions the largest stay as they are, and one bound stands for the rest.
static void add_group(struct pattern *pattern, const struct machine *machine, struct touch_group *group) {
    const struct touches *touches = &machine->touches;
    struct kernel_access access = {.mode = group->mode,
                                   .extent = group->kind.extent,
                                   .argument = -1,
                                   .signals = group->signals,
                                   .polls = group->polls,
                                   .scope = group->scope,
                                   .before_dependency_wait = group->kind.before_dependency_wait};
    uint64_t start = UINT64_MAX, end = 0;
    pattern->signals |= access.signals && (access.polls || access.mode != ACCESS_ATOMIC || machine->program->has_fence);
    if (access.extent == EXTENT_OPEN)
        add_access(pattern, machine, group->kind.base, access);
    for (size_t i = 0; i < group->regions.count; i++) {
        access.region = group->regions.items[i];
        if (access.extent == EXTENT_BOUNDED && adds_nothing(touches, group, &access.region))
            continue;
        if (i < GROUP_REGIONS_MAX) {
            add_access(pattern, machine, group->kind.base, access);
            continue;
        }
        start = access.region.start < start ? access.region.start : start;
        end = region_end(&access.region) > end ? region_end(&access.region) : end;
    }
    access.region = region_of_range(start, end - start);
    access.extent = EXTENT_BOUNDED;
    if (start < end)
        add_access(pattern, machine, group->kind.base, access);
}

struct pattern pattern_of(struct machine *machine) {
    struct touches *touches = &machine->touches;
    bool system_fence = machine->program->has_system_fence;
    struct pattern pattern = {.unknown = touches->hidden ? hidden_phrases[__builtin_ctz(touches->hidden)] : NULL,
                              .sees_arguments = !(touches->hidden & ~(1U << HIDDEN_POINTER | 1U << HIDDEN_TEXTURE)),
                              .signals = system_fence,
                              .may_poll_unseen = touches_may_poll_unseen(touches, machine->program),
                              .system_fence = system_fence,
                              .sampled = machine->sampled};
    touches_finish(touches);
    ARRAY_EACH (use, touches->descriptors)
        ARRAY_PUSH(pattern.descriptors, *use);
    ARRAY_EACH (group, touches->groups)
        if (group->regions.count > GROUP_REGIONS_MAX)
            qsort(group->regions.items, group->regions.count, sizeof(struct region), by_falling_size);
    ARRAY_EACH (group, touches->groups)
        add_group(&pattern, machine, group);
    return pattern;
}

void pattern_free(struct pattern *pattern) {
    ARRAY_FREE(pattern->accesses);
    ARRAY_FREE(pattern->descriptors);
}

static void add_through(struct kernel_footprint *footprint, const struct sass_launch *launch,
                        const struct sass_pointer *pointer, struct kernel_access access) {
    access.region.start += sass_argument_word(launch, pointer->offset);
    access.argument = pointer->argument;
    access.loaded = pointer->loaded;
    ARRAY_PUSH(footprint->accesses, access);
}

static int by_offset(const void *offset, const void *pointer) {
    size_t a = *(const size_t *)offset, b = ((const struct sass_pointer *)pointer)->offset;
    return (a > b) - (a < b);
}

// Where something is unknown, so is the use of each pointer that no access goes through, and of each other word.
static void list_opaque(const struct pattern *pattern, const struct sass_launch *launch,
                        struct kernel_footprint *footprint) {
    bool used[ARGUMENT_WORDS] = {false};
    ARRAY_EACH (known, pattern->accesses)
        if (base_is_argument(known->base))
            used[known->base - FIRST_ARGUMENT_BASE] = pattern->sees_arguments;
    for (size_t word = 0; word < ARGUMENT_WORDS && (word + 1) * sizeof(uint64_t) <= launch->shape.arguments_size;
         word++)
        if (!used[word])
            ARRAY_PUSH(footprint->opaque_arguments, (uint32_t)(word * sizeof(uint64_t)));
}

void pattern_apply(const struct pattern *pattern, const struct sass_launch *launch,
                   struct kernel_footprint *footprint) {
    footprint->accesses.count = footprint->descriptors.count = footprint->opaque_arguments.count = 0;
    footprint->unknown = pattern->unknown;
    footprint->signals = pattern->signals;
    footprint->may_poll_unseen = pattern->may_poll_unseen;
    footprint->sampled = pattern->sampled;
    footprint->system_fence = pattern->system_fence;
    ARRAY_EACH (known, pattern->accesses) {
        size_t offset = offset_of(known->base);
        if (known->base == ANY_ARGUMENT_BASE)
            for (size_t i = 0; i < launch->pointer_count; i++)
                add_through(footprint, launch, &launch->pointers[i], known->access);
        else if (base_is_argument(known->base))
            add_through(footprint, launch,
                        bsearch(&offset, launch->pointers, launch->pointer_count, sizeof *launch->pointers, by_offset),
                        known->access);
        else
            ARRAY_PUSH(footprint->accesses, known->access);
    }
    ARRAY_EACH (use, pattern->descriptors)
        ARRAY_PUSH(footprint->descriptors, *use);
    if (pattern->unknown)
        list_opaque(pattern, launch, footprint);
}
