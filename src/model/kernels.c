#include "base/text.h"
#include "kernel/footprints.h"
#include "model/process.h"
#include "symbols/names.h"
#include "trace/schema.h"

// A kernel takes at most 32 KiB of arguments.
enum { PARAMETERS_MAX = 256, ARGUMENT_WORDS_MAX = 4096 };

// cudaStreamGraphTailLaunch, as PTX spells it.
#define TAIL_LAUNCH_STREAM "72057594037927936"

__attribute__((noinline)) static struct kernel *look_up(struct kernels *kernels, uint32_t id) {
    struct kernel *kernel = TABLE_FIND(kernels->table, id);
    if (!kernel) {
        kernel = NEW(struct kernel);
        kernel->id = id;
        TABLE_ADD(kernels->table, id, kernel);
    }
    return kernel;
}

struct kernel *kernels_find(struct kernels *kernels, uint32_t id) {
    struct kernel **recent = &kernels->recent[id % RECENT_KERNELS];
    return *recent && (*recent)->id == id ? *recent : (*recent = look_up(kernels, id));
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
    for (uint32_t i = 0; i < record->count; i++) {
        struct argument_word word = {0, (int16_t)i, items[i].size == sizeof(uint64_t),
                                     typed && type_ends_with(types[i], " const*"),
                                     typed && type_ends_with(types[i], "unsigned long long")};
        for (size_t at = record_padded(items[i].offset), end = (size_t)items[i].offset + items[i].size;
             at + sizeof(uint64_t) <= end && kernel->words.count < ARGUMENT_WORDS_MAX; at += sizeof(uint64_t)) {
            word.offset = (uint32_t)at;
            ARRAY_PUSH(kernel->words, word);
        }
    }
}

static struct blind_spot *not_understood(struct coverage *coverage, const char *reason) {
    return coverage_blind_spot(coverage, (struct blind_spot_cause){BLIND_SPOT_KERNEL_NOT_UNDERSTOOD, .detail = reason});
}

void kernels_attach_code(struct kernels *kernels, struct coverage *coverage, const struct kernel_code_record *record) {
    struct kernel *kernel = kernels_find(kernels, record->kernel);
    struct strings strings = record_strings(&record->head);
    const char *ptx = strings_next(&strings), *why_not = strings_next(&strings);
    if (kernel->summary || !kernel->mangled)
        return;
    kernel->other_target = record->flags & CODE_OTHER_TARGET;
    kernel->closed = record->flags & CODE_CLOSED;
    kernel->never_tail_launches = strstr(ptx, "cudaGraphLaunch") && !strstr(ptx, TAIL_LAUNCH_STREAM);
    if (*ptx)
        kernel->summary = kernel_analyse(ptx, strlen(ptx), kernel->mangled, &why_not);
    if (!kernel->summary)
        kernel->missed = not_understood(coverage, why_not);
}

static void kernel_free(struct kernel *kernel) {
    if (kernel->summary)
        kernel_summary_free(kernel->summary);
    emulation_free_code(kernel);
    ARRAY_FREE(kernel->words);
    free(kernel->mangled);
    free(kernel->name);
    free(kernel);
}

void kernels_free(struct kernels *kernels) {
    if (kernels->footprints)
        footprint_cache_free(kernels->footprints);
    kernel_footprint_free(&kernels->through_tables);
    tensor_maps_free(&kernels->tensor_maps);
    TABLE_FREE(kernels->table, kernel_free);
}

static const struct kernel_footprint *footprint_of(struct process *process, const struct kernel *kernel,
                                                   const struct launch_record *launch, uint32_t module_copy) {
    struct kernels *kernels = &process->kernels;
    if (!kernels->footprints)
        kernels->footprints = footprint_cache_create();
    struct kernel_launch shape = launch_shape(launch);
    const struct kernel_footprint *footprint = footprint_cache_get(kernels->footprints, kernel->summary, &shape);
    if (!footprint->unknown || !process->tables.count)
        return footprint;
    struct tables_view view = tables_view_of(process, kernel, module_copy);
    if (!tables_may_explain(&view, footprint))
        return footprint;
    kernel_evaluate_in(kernel->summary, &shape, &view.memory, &kernels->through_tables);
    return tables_are_written(&view, &kernels->through_tables) ? footprint : &kernels->through_tables;
}

// A deferred launch has no table in reach.
static const struct kernel_footprint *emulated_footprint_of(struct process *process, struct kernel *kernel,
                                                            const struct launch_record *launch, uint32_t module_copy,
                                                            const struct former_accesses *former,
                                                            const char **why_not) {
    const struct kernel_footprint *footprint = emulation_footprint(process, kernel, launch, former, NULL, why_not);
    struct tables_view view = tables_view_of(process, kernel, module_copy);
    if (!footprint || !footprint->unknown || former || !process->tables.count || !tables_may_explain(&view, footprint))
        return footprint;
    footprint = emulation_footprint(process, kernel, launch, NULL, &view.memory, why_not);
    return footprint && !tables_are_written(&view, footprint)
               ? footprint
               : emulation_footprint(process, kernel, launch, NULL, NULL, why_not);
}

struct launch_in_hand {
    struct address_space *space;
    const struct tensor_maps *tensor_maps;
    const struct kernel *kernel;
    const struct launch_record *launch;
    access_list *accesses;
    enum evidence evidence;               // of its footprint
    bool other_target;                    // that is of code that the device does not run
    const struct former_accesses *former; // its guesses, if it was deferred
};

// A pointer into a pool's block makes all of that suspect. An allocation may hold many buffers, so a pointer into one
// stands for its own byte alone.
static void resolve_pointer(const struct launch_in_hand *hand) {
    struct access *access = &hand->accesses->items[hand->accesses->count - 1];
    uint64_t address = access->region.start;
    const struct allocation *block = hand->former
                                         ? former_block_holding(hand->former, (struct byte_range){address, address + 1})
                                         : space_block_at(hand->space, address);
    if (!block) {
        space_resolve_last(hand->space, hand->accesses);
        return;
    }
    access->region = region_of_range(allocation_address(block), block->size);
    access->open = false;
    space_resolve_last_bound(hand->space, hand->accesses);
}

static struct access *add_guess(const struct launch_in_hand *hand, uint64_t address, int16_t argument, bool read_only) {
    static const struct region one_byte = {.width = 1};
    struct access *access =
        access_add(hand->accesses, &one_byte, read_only ? ACCESS_READ : ACCESS_WRITE, EVIDENCE_ARGUMENT);
    access->region.start = address;
    access->region.width = address != UINT64_MAX;
    access->argument = argument;
    access->certainty = CERTAINTY_GUESS;
    access->open = true;
    access->direction_unknown = !read_only;
    return access;
}

// Returns the first of what it added.
static size_t add_bound(const struct launch_in_hand *hand, const struct region *region, int16_t argument,
                        bool read_only) {
    size_t first = hand->accesses->count;
    struct access *access = add_guess(hand, region->start, argument, read_only);
    access->region = *region;
    access->open = false;
    space_resolve_last_bound(hand->space, hand->accesses);
    return first;
}

// Being handed the object is the use of it. What it does to the memory behind is a guess, and is added last: returns
// the first of that.
static size_t add_texture(const struct launch_in_hand *hand, struct allocation *object, int16_t argument, bool sure) {
    bool read_only = object->kind == MEMORY_TEXTURE;
    struct access *use = add_guess(hand, 0, argument, true);
    use->allocation = object;
    use->open = false;
    use->evidence = sure ? hand->evidence : EVIDENCE_ARGUMENT;
    use->certainty = sure ? CERTAINTY_EXACT : CERTAINTY_GUESS;
    if (object->viewed.width && !object->views_array)
        return add_bound(hand, &object->viewed, argument, read_only);
    size_t first = hand->accesses->count;
    struct access *viewed = add_guess(hand, object->views_array ? 0 : object->viewed.start, argument, read_only);
    if (object->views_array)
        viewed->allocation = space_array(hand->space, object->viewed.start);
    else
        space_resolve_last(hand->space, hand->accesses);
    return first;
}

static void suspect_texture(const struct launch_in_hand *hand, uint64_t handle, int16_t argument, bool sure) {
    struct allocation *texture = space_by_handle(hand->space, MEMORY_TEXTURE, handle);
    struct allocation *surface = space_by_handle(hand->space, MEMORY_SURFACE, handle);
    if (!texture != !surface)
        add_texture(hand, texture ? texture : surface, argument, sure);
}

static int16_t parameter_at(const struct kernel *kernel, size_t offset) {
    ARRAY_EACH (word, kernel->words)
        if (word->offset == offset)
            return word->parameter;
    return -1;
}

// Returns false if the descriptor was not seen made.
static bool add_described(const struct launch_in_hand *hand, const struct descriptor_use *use) {
    int16_t argument = parameter_at(hand->kernel, use->offset);
    size_t first;
    if (use->kind == DESCRIPTOR_TENSOR_MAP) {
        const struct region *tensor = tensor_maps_find(hand->tensor_maps, hand->launch, use->offset);
        if (!tensor)
            return false;
        first = add_bound(hand, tensor, argument, true);
    } else {
        struct allocation *object =
            space_by_handle(hand->space, use->kind == DESCRIPTOR_TEXTURE ? MEMORY_TEXTURE : MEMORY_SURFACE,
                            launch_word(hand->launch, use->offset));
        if (!object)
            return false;
        first = add_texture(hand, object, argument, !hand->other_target);
    }
    for (struct access *access = hand->accesses->items + first; access < hand->accesses->items + hand->accesses->count;
         access++) {
        access->mode = use->mode;
        access->evidence = hand->evidence;
        access->direction_unknown = false;
        access->described = true;
        access->before_dependency_wait = use->before_dependency_wait && !hand->other_target;
        access->file = use->file;
        access->line = use->line;
    }
    return true;
}

static bool is_opaque(const struct kernel_footprint *footprint, size_t offset) {
    if (!footprint)
        return true;
    ARRAY_EACH (opaque, footprint->opaque_arguments)
        if (*opaque == offset)
            return true;
    return false;
}

// Whether the code shows all that is done through the tensor map there.
static bool is_described(const struct kernel_footprint *footprint, size_t offset) {
    if (!footprint || (footprint->unknown && strcmp(footprint->unknown, UNKNOWN_THROUGH_TENSOR_MAP) == 0))
        return false;
    ARRAY_EACH (use, footprint->descriptors)
        if (use->offset == offset)
            return true;
    return false;
}

// Those words that the footprint accounts for are no guess.
static void scan_arguments(const struct launch_in_hand *hand, const struct kernel_footprint *footprint) {
    bool uses_textures = footprint && footprint->unknown && strcmp(footprint->unknown, UNKNOWN_THROUGH_TEXTURE) == 0;
    size_t end_of_map = 0;
    ARRAY_EACH (word, hand->kernel->words) {
        uint64_t value = launch_word(hand->launch, word->offset);
        bool is_pointer = value >= LOWEST_POINTER && (hand->former ? space_at(hand->space, value) != NULL
                                                                   : space_note_pointer(hand->space, value));
        if (!is_opaque(footprint, word->offset) || word->offset < end_of_map)
            continue;
        const struct region *tensor = tensor_maps_find(hand->tensor_maps, hand->launch, word->offset);
        if (tensor) {
            if (!is_described(footprint, word->offset))
                add_bound(hand, tensor, word->parameter, false);
            end_of_map = word->offset + TENSOR_MAP_SIZE;
            continue;
        }
        // Handles are small numbers, so only the parameter's type and the code together make it sure.
        if (!is_pointer && (word->may_be_texture || uses_textures) && space_has_textures(hand->space))
            suspect_texture(hand, value, word->parameter, word->may_be_texture && uses_textures);
        // Padding in a struct can hold any old pointer, so only a plain one may point at freed memory.
        if (is_pointer || (value >= LOWEST_POINTER && word->is_whole)) {
            add_guess(hand, value, word->parameter, word->points_to_const);
            resolve_pointer(hand);
        }
    }
}

static bool is_handed(const struct launch_in_hand *hand, struct byte_range range) {
    ARRAY_EACH (word, hand->kernel->words)
        if (launch_word(hand->launch, word->offset) - range.start < range.end - range.start)
            return true;
    return false;
}

// A bound may start before its pointer, as that of a scan's look-back does, and so in a neighbour that was freed.
static void resolve_bound(const struct launch_in_hand *hand) {
    struct region *region = &hand->accesses->items[hand->accesses->count - 1].region;
    const struct allocation *dead =
        space_at(hand->space, region->start) ? NULL : space_dead_at(hand->space, region->start);
    if (dead && dead->mapping.range.end < region_end(region) && !is_handed(hand, dead->mapping.range))
        *region = region_of_range(dead->mapping.range.end, region_end(region) - dead->mapping.range.end);
    space_resolve_last(hand->space, hand->accesses);
}

static void add_found(const struct launch_in_hand *hand, const struct kernel_access *found, uint32_t module_copy) {
    struct access *access = access_add(hand->accesses, &found->region, found->mode, hand->evidence);
    access->file = found->file;
    access->line = found->line;
    access->argument = (int16_t)found->argument;
    if (found->extent != EXTENT_TIGHT || hand->other_target)
        access->certainty = CERTAINTY_GUESS;
    if (found->extent == EXTENT_OPEN) {
        access->region = region_of_range(found->region.start, 1);
        region_normalise(&access->region);
        access->evidence = EVIDENCE_ARGUMENT;
        access->open = true;
    }
    access->signals = found->signals;
    access->polls = found->polls;
    access->loaded = found->loaded;
    access->scope = hand->other_target ? SCOPE_SYSTEM : found->scope;
    access->before_dependency_wait = found->before_dependency_wait && !hand->other_target;
    if (!found->variable) {
        if (access->open)
            resolve_pointer(hand);
        else if (access->certainty != CERTAINTY_EXACT)
            resolve_bound(hand);
        else
            space_resolve_last(hand->space, hand->accesses);
        return;
    }
    access->allocation = space_variable(hand->space, hand->kernel->image, module_copy, found->variable);
    access->region.start += access->allocation->mapping.origin;
    hand->accesses->count -= !region_normalise(&access->region) || !access->region.width;
}

// A map that was not seen encoded most likely holds its tensor's address.
static void guess_in_map(const struct launch_in_hand *hand, const struct descriptor_use *use) {
    for (size_t offset = use->offset; offset < use->offset + TENSOR_MAP_SIZE; offset += sizeof(uint64_t)) {
        if (!space_at(hand->space, launch_word(hand->launch, offset)))
            continue;
        add_guess(hand, launch_word(hand->launch, offset), parameter_at(hand->kernel, offset),
                  use->mode == ACCESS_READ);
        resolve_pointer(hand);
    }
}

// Returns why some access has no known place, or NULL.
static const char *add_descriptors(const struct launch_in_hand *hand, const struct kernel_footprint *footprint) {
    const char *unknown = footprint->unknown;
    ARRAY_EACH (use, footprint->descriptors) {
        if (add_described(hand, use))
            continue;
        if (use->kind == DESCRIPTOR_TENSOR_MAP)
            guess_in_map(hand, use);
        if (!unknown)
            unknown = use->kind == DESCRIPTOR_TENSOR_MAP ? UNKNOWN_THROUGH_TENSOR_MAP : UNKNOWN_THROUGH_TEXTURE;
    }
    return unknown;
}

// Returns likewise.
static const char *add_footprint(const struct launch_in_hand *hand, const struct kernel_footprint *footprint,
                                 uint32_t module_copy, struct launch_knowledge *knowledge) {
    size_t first = hand->accesses->count;
    bool may_signal = footprint->system_fence;
    knowledge->exact = !footprint->unknown && !footprint->descriptors.count && !hand->other_target;
    knowledge->signals = footprint->signals;
    knowledge->polls_known = !footprint->unknown && !footprint->may_poll_unseen && !hand->other_target;
    knowledge->system_fence = footprint->system_fence;
    scan_arguments(hand, footprint);
    ARRAY_EACH (found, footprint->accesses) {
        add_found(hand, found, module_copy);
        knowledge->exact &= found->extent == EXTENT_TIGHT;
        may_signal |= found->signals;
    }
    for (size_t i = first; may_signal && i < hand->accesses->count; i++)
        knowledge->signals_host |= access_may_signal_host(&hand->accesses->items[i], footprint->system_fence);
    return add_descriptors(hand, footprint);
}

const struct kernel *kernels_accesses(struct process *process, const struct launch_record *launch, uint32_t module_copy,
                                      struct launch_knowledge *knowledge) {
    struct kernels *kernels = &process->kernels;
    struct coverage *coverage = process->coverage;
    struct kernel *kernel = kernels_find(kernels, launch->kernel);
    struct launch_in_hand hand = {process->space,
                                  &kernels->tensor_maps,
                                  kernel,
                                  launch,
                                  &process->accesses,
                                  EVIDENCE_PTX,
                                  .other_target = kernel->other_target};
    if (!kernel->summary) {
        if (!kernel->missed)
            kernel->missed =
                coverage_blind_spot(coverage, (struct blind_spot_cause){.kind = BLIND_SPOT_KERNEL_CODE_UNSEEN});
        knowledge->missed = kernel->missed;
        scan_arguments(&hand, NULL);
        return kernel;
    }
    const char *unknown =
        add_footprint(&hand, footprint_of(process, kernel, launch, module_copy), module_copy, knowledge);
    if (unknown && unknown != kernel->missed_reason) {
        kernel->missed_reason = unknown;
        kernel->missed = not_understood(coverage, unknown);
    }
    knowledge->missed = unknown ? kernel->missed : NULL;
    return kernel;
}

bool kernels_emulate(struct process *process, const struct launch_record *launch, uint32_t module_copy,
                     const struct former_accesses *former, struct launch_knowledge *knowledge) {
    struct kernel *kernel = kernels_find(&process->kernels, launch->kernel);
    struct launch_in_hand hand = {
        process->space,  &process->kernels.tensor_maps, kernel, launch, &process->accesses, EVIDENCE_SASS,
        .former = former};
    const char *why_not;
    const struct kernel_footprint *footprint =
        emulated_footprint_of(process, kernel, launch, module_copy, former, &why_not);
    process->accesses.count = 0;
    if (footprint) {
        *knowledge = (struct launch_knowledge){0};
        why_not = add_footprint(&hand, footprint, module_copy, knowledge);
        if (!why_not && footprint->sampled)
            why_not = "it has too many threads to emulate all";
        knowledge->exact &= !why_not;
    }
    knowledge->missed = why_not ? not_understood(process->coverage, why_not) : NULL;
    return footprint;
}
