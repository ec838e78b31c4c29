#include "model/kernels.h"

#include "base/text.h"
#include "symbols/names.h"
#include "trace/schema.h"

enum { CACHED_FOOTPRINTS = 4096, PARAMETERS_MAX = 256, LOWEST_POINTER = 1 << 16 };

// cudaStreamGraphTailLaunch, as PTX spells it.
#define TAIL_LAUNCH_STREAM "72057594037927936"

struct cached_footprint {
    uint64_t key;
    struct kernel_footprint footprint;
    struct blind_spot *missed;
};

struct kernel *kernels_find(struct kernels *kernels, uint32_t id) {
    if (kernels->latest_found && kernels->latest_found->id == id)
        return kernels->latest_found;
    struct kernel *kernel = TABLE_FIND(kernels->table, id);
    if (!kernel) {
        kernel = NEW(struct kernel);
        kernel->id = id;
        TABLE_ADD(kernels->table, id, kernel);
    }
    return kernels->latest_found = kernel;
}

static bool type_ends_with(struct name_part type, const char *suffix) {
    size_t length = strlen(suffix);
    return (size_t)type.length >= length && strncmp(type.start + type.length - length, suffix, length) == 0;
}

void kernels_define(struct kernels *kernels, const struct kernel_record *record) {
    struct kernel *kernel = kernels_find(kernels, record->id);
    if (kernel->mangled)
        return;
    kernel->image = record->image;
    kernel->mangled = alloc_string(record_string(&record->head));
    kernel->name = name_demangle(kernel->mangled);
    struct name_part types[PARAMETERS_MAX];
    bool typed =
        name_parameters(kernel->name, types, PARAMETERS_MAX) == record->count && record->count <= PARAMETERS_MAX;
    const struct parameter_item *items = RECORD_ITEMS(record);
    for (uint32_t i = 0; i < record->count; i++)
        ARRAY_PUSH(kernel->parameters, (struct kernel_parameter){
                                           items[i].offset, items[i].size, typed && type_ends_with(types[i], " const*"),
                                           typed && type_ends_with(types[i], "unsigned long long")});
}

static struct blind_spot *blind_spot_for(struct coverage *coverage, const char *reason) {
    char *what = alloc_format("kernel not understood: %s", reason);
    struct blind_spot *spot = coverage_blind_spot(coverage, what);
    free(what);
    return spot;
}

void kernels_attach_code(struct kernels *kernels, struct coverage *coverage, const struct kernel_code_record *record) {
    struct kernel *kernel = kernels_find(kernels, record->kernel);
    struct strings strings = record_strings(&record->head);
    const char *ptx = strings_next(&strings), *why_not = strings_next(&strings);
    if (kernel->summary || !kernel->mangled)
        return;
    kernel->other_target = record->flags & CODE_OTHER_TARGET;
    kernel->never_tail_launches = strstr(ptx, "cudaGraphLaunch") && !strstr(ptx, TAIL_LAUNCH_STREAM);
    if (*ptx)
        kernel->summary = kernel_analyse(ptx, strlen(ptx), kernel->mangled, &why_not);
    if (!kernel->summary)
        kernel->why_unknown = blind_spot_for(coverage, why_not);
}

static void kernel_free(struct kernel *kernel) {
    if (kernel->summary)
        kernel_summary_free(kernel->summary);
    ARRAY_FREE(kernel->parameters);
    free(kernel->mangled);
    free(kernel->name);
    free(kernel);
}

void kernels_free(struct kernels *kernels) {
    for (size_t i = 0; kernels->cache && i < CACHED_FOOTPRINTS; i++)
        kernel_footprint_free(&kernels->cache[i].footprint);
    free(kernels->cache);
    TABLE_FREE(kernels->table, kernel_free);
}

static const struct cached_footprint *footprint_of(struct kernels *kernels, struct coverage *coverage,
                                                   struct kernel *kernel, const struct launch_record *launch) {
    if (!kernels->cache)
        kernels->cache = alloc_zeroed(CACHED_FOOTPRINTS * sizeof *kernels->cache);
    size_t size = sizeof *launch - offsetof(struct launch_record, grid) + launch->count;
    uint64_t key = hash_bytes(0, (const char *)launch + offsetof(struct launch_record, grid), size) | 1;
    struct cached_footprint *cached = &kernels->cache[(key >> 32) % CACHED_FOOTPRINTS];
    if (cached->key == key)
        return cached;
    struct kernel_launch shape = {.arguments = RECORD_ITEMS(launch), .arguments_size = launch->count};
    memcpy(shape.grid, launch->grid, sizeof shape.grid);
    memcpy(shape.block, launch->block, sizeof shape.block);
    kernel_evaluate(kernel->summary, &shape, &cached->footprint);
    cached->key = key;
    cached->missed = cached->footprint.unknown ? blind_spot_for(coverage, cached->footprint.unknown) : NULL;
    return cached;
}

struct launch_in_hand {
    struct memory *memory;
    const struct kernel *kernel;
    const struct launch_record *launch;
    access_list *accesses;
};

static struct access guess_at(uint64_t address, size_t argument, bool read_only) {
    return (struct access){.region = region_of_range(address, 1),
                           .argument = (int16_t)argument,
                           .mode = read_only ? ACCESS_READ : ACCESS_WRITE,
                           .evidence = EVIDENCE_ARGUMENT,
                           .certainty = CERTAINTY_GUESS,
                           .open = true,
                           .direction_unknown = !read_only};
}

// Being handed the object is the use of it. What it does to the memory behind is a guess.
static void add_texture(const struct launch_in_hand *hand, uint64_t handle, size_t argument, bool sure) {
    struct allocation *texture = memory_by_handle(hand->memory, MEMORY_TEXTURE, handle);
    struct allocation *surface = memory_by_handle(hand->memory, MEMORY_SURFACE, handle);
    struct allocation *object = texture ? texture : surface;
    if (!object || (texture && surface))
        return;
    struct access use = guess_at(0, argument, true), behind = guess_at(object->backing, argument, texture);
    use.allocation = object;
    use.open = false;
    use.evidence = sure ? EVIDENCE_PTX : EVIDENCE_ARGUMENT;
    use.certainty = sure ? CERTAINTY_EXACT : CERTAINTY_GUESS;
    ARRAY_PUSH(*hand->accesses, use);
    if (object->backed_by_array) {
        behind.region.start = 0;
        behind.allocation = memory_array(hand->memory, object->backing);
        ARRAY_PUSH(*hand->accesses, behind);
    } else {
        memory_resolve(hand->memory, behind, hand->accesses);
    }
}

static bool is_opaque(const struct kernel_footprint *footprint, size_t offset) {
    if (!footprint)
        return true;
    ARRAY_EACH (opaque, footprint->opaque_arguments)
        if (*opaque == offset)
            return true;
    return false;
}

// Any aligned word of the arguments may be a pointer. Those that the footprint accounts for are no guess.
static void scan_arguments(const struct launch_in_hand *hand, const struct kernel_footprint *footprint) {
    bool uses_textures = footprint && footprint->unknown && strcmp(footprint->unknown, UNKNOWN_THROUGH_TEXTURE) == 0;
    ARRAY_EACH (parameter, hand->kernel->parameters) {
        size_t index = (size_t)(parameter - hand->kernel->parameters.items);
        size_t end = (size_t)parameter->offset + parameter->size;
        for (size_t offset = record_padded(parameter->offset);
             offset + sizeof(uint64_t) <= end && offset < hand->launch->count; offset += sizeof(uint64_t)) {
            uint64_t word = launch_word(hand->launch, offset);
            struct allocation *holder = word >= LOWEST_POINTER ? memory_at(hand->memory, word) : NULL;
            if (holder && word != holder->range.start)
                holder->subdivided = true;
            if (!is_opaque(footprint, offset))
                continue;
            // Handles are small numbers, so only the parameter's type and the code together make it sure.
            if (!holder && hand->memory->textures && (parameter->may_be_texture || uses_textures))
                add_texture(hand, word, index, parameter->may_be_texture && uses_textures);
            // Padding in a struct can hold any old pointer, so only a plain one may point at freed memory.
            if (holder || (word >= LOWEST_POINTER && parameter->size == sizeof word))
                memory_resolve(hand->memory, guess_at(word, index, parameter->points_to_const), hand->accesses);
        }
    }
}

static void add_from_ptx(const struct launch_in_hand *hand, const struct kernel_access *found, uint32_t device) {
    bool open = found->extent == EXTENT_OPEN;
    struct access access = {
        .region = open ? region_of_range(found->region.start, 1) : found->region,
        .file = found->file,
        .line = found->line,
        .argument = (int16_t)found->argument,
        .mode = found->mode,
        .evidence = open ? EVIDENCE_ARGUMENT : EVIDENCE_PTX,
        .certainty = found->extent == EXTENT_TIGHT && !hand->kernel->other_target ? CERTAINTY_EXACT : CERTAINTY_GUESS,
        .open = open,
        .signals = found->signals,
        .polls = found->polls,
        .before_dependency_wait = found->before_dependency_wait && !hand->kernel->other_target,
    };
    if (!found->variable) {
        memory_resolve(hand->memory, access, hand->accesses);
    } else if (access.region.width) {
        access.allocation = memory_variable(hand->memory, hand->kernel->image, device, found->variable);
        ARRAY_PUSH(*hand->accesses, access);
    }
}

struct launch_knowledge kernels_accesses(struct kernels *kernels, struct memory *memory, struct coverage *coverage,
                                         const struct launch_record *launch, uint32_t device, access_list *accesses) {
    struct kernel *kernel = kernels_find(kernels, launch->kernel);
    struct launch_in_hand hand = {memory, kernel, launch, accesses};
    size_t first = accesses->count;
    struct launch_knowledge knowledge = {0};
    if (kernel->summary) {
        const struct cached_footprint *cached = footprint_of(kernels, coverage, kernel, launch);
        const struct kernel_footprint *footprint = &cached->footprint;
        knowledge = (struct launch_knowledge){.exact = !cached->missed && !kernel->other_target,
                                              .missed = cached->missed,
                                              .signals = footprint->signals,
                                              .system_fence = footprint->system_fence,
                                              .launches_graph = footprint->launches_graph};
        scan_arguments(&hand, footprint);
        ARRAY_EACH (found, footprint->accesses) {
            add_from_ptx(&hand, found, device);
            knowledge.exact &= found->extent == EXTENT_TIGHT;
        }
        for (size_t i = first; i < accesses->count; i++)
            knowledge.signals_host |= access_may_signal_host(&accesses->items[i], footprint->system_fence);
    } else {
        if (!kernel->why_unknown)
            kernel->why_unknown = blind_spot_for(coverage, "its code was not seen");
        knowledge.missed = kernel->why_unknown;
        scan_arguments(&hand, NULL);
    }
    return knowledge;
}
