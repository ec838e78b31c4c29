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
    TABLE_FREE(kernels->table, kernel_free);
}

static const struct kernel_footprint *footprint_of(struct kernels *kernels, const struct kernel *kernel,
                                                   const struct launch_record *launch) {
    if (!kernels->footprints)
        kernels->footprints = footprint_cache_create();
    struct kernel_launch shape = launch_shape(launch);
    return footprint_cache_get(kernels->footprints, kernel->summary, &shape);
}

struct launch_in_hand {
    struct address_space *space;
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
    size_t first = hand->accesses->count - 1;
    struct access *access = &hand->accesses->items[first];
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
    access->certainty = CERTAINTY_EXACT; // so that it reaches every mapping under the block
    space_resolve_last(hand->space, hand->accesses);
    for (size_t i = first; i < hand->accesses->count; i++)
        hand->accesses->items[i].certainty = CERTAINTY_GUESS;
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

// Being handed the object is the use of it. What it does to the memory behind is a guess.
static void add_texture(const struct launch_in_hand *hand, uint64_t handle, int16_t argument, bool sure) {
    struct allocation *texture = space_by_handle(hand->space, MEMORY_TEXTURE, handle);
    struct allocation *surface = space_by_handle(hand->space, MEMORY_SURFACE, handle);
    struct allocation *object = texture ? texture : surface;
    if (!object || (texture && surface))
        return;
    struct access *use = add_guess(hand, 0, argument, true);
    use->allocation = object;
    use->open = false;
    use->evidence = sure ? hand->evidence : EVIDENCE_ARGUMENT;
    use->certainty = sure ? CERTAINTY_EXACT : CERTAINTY_GUESS;
    struct access *viewed = add_guess(hand, object->views_array ? 0 : object->viewed, argument, texture);
    if (object->views_array)
        viewed->allocation = space_array(hand->space, object->viewed);
    else
        space_resolve_last(hand->space, hand->accesses);
}

static bool is_opaque(const struct kernel_footprint *footprint, size_t offset) {
    if (!footprint)
        return true;
    ARRAY_EACH (opaque, footprint->opaque_arguments)
        if (*opaque == offset)
            return true;
    return false;
}

// Those words that the footprint accounts for are no guess.
static void scan_arguments(const struct launch_in_hand *hand, const struct kernel_footprint *footprint) {
    bool uses_textures = footprint && footprint->unknown && strcmp(footprint->unknown, UNKNOWN_THROUGH_TEXTURE) == 0;
    ARRAY_EACH (word, hand->kernel->words) {
        uint64_t value = launch_word(hand->launch, word->offset);
        bool is_pointer = value >= LOWEST_POINTER && (hand->former ? space_at(hand->space, value) != NULL
                                                                   : space_note_pointer(hand->space, value));
        if (!is_opaque(footprint, word->offset))
            continue;
        // Handles are small numbers, so only the parameter's type and the code together make it sure.
        if (!is_pointer && (word->may_be_texture || uses_textures) && space_has_textures(hand->space))
            add_texture(hand, value, word->parameter, word->may_be_texture && uses_textures);
        // Padding in a struct can hold any old pointer, so only a plain one may point at freed memory.
        if (is_pointer || (value >= LOWEST_POINTER && word->is_whole)) {
            add_guess(hand, value, word->parameter, word->points_to_const);
            resolve_pointer(hand);
        }
    }
}

static void add_found(const struct launch_in_hand *hand, const struct kernel_access *found, uint32_t device) {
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
    access->before_dependency_wait = found->before_dependency_wait && !hand->other_target;
    if (!found->variable) {
        if (access->open)
            resolve_pointer(hand);
        else
            space_resolve_last(hand->space, hand->accesses);
        return;
    }
    access->allocation = space_variable(hand->space, hand->kernel->image, device, found->variable);
    access->region.start += access->allocation->mapping.origin;
    hand->accesses->count -= !region_normalise(&access->region) || !access->region.width;
}

static void add_footprint(const struct launch_in_hand *hand, const struct kernel_footprint *footprint, uint32_t device,
                          struct launch_knowledge *knowledge) {
    size_t first = hand->accesses->count;
    bool may_signal = footprint->system_fence;
    knowledge->exact = !footprint->unknown && !hand->other_target;
    knowledge->signals = footprint->signals;
    knowledge->system_fence = footprint->system_fence;
    scan_arguments(hand, footprint);
    ARRAY_EACH (found, footprint->accesses) {
        add_found(hand, found, device);
        knowledge->exact &= found->extent == EXTENT_TIGHT;
        may_signal |= found->signals;
    }
    for (size_t i = first; may_signal && i < hand->accesses->count; i++)
        knowledge->signals_host |= access_may_signal_host(&hand->accesses->items[i], footprint->system_fence);
}

const struct kernel *kernels_accesses(struct kernels *kernels, struct address_space *space, struct coverage *coverage,
                                      const struct launch_record *launch, uint32_t device, access_list *accesses,
                                      struct launch_knowledge *knowledge) {
    struct kernel *kernel = kernels_find(kernels, launch->kernel);
    struct launch_in_hand hand = {space, kernel, launch, accesses, EVIDENCE_PTX, .other_target = kernel->other_target};
    if (!kernel->summary) {
        if (!kernel->missed)
            kernel->missed =
                coverage_blind_spot(coverage, (struct blind_spot_cause){.kind = BLIND_SPOT_KERNEL_CODE_UNSEEN});
        knowledge->missed = kernel->missed;
        scan_arguments(&hand, NULL);
        return kernel;
    }
    const struct kernel_footprint *footprint = footprint_of(kernels, kernel, launch);
    if (footprint->unknown && footprint->unknown != kernel->missed_reason) {
        kernel->missed_reason = footprint->unknown;
        kernel->missed = not_understood(coverage, footprint->unknown);
    }
    knowledge->missed = footprint->unknown ? kernel->missed : NULL;
    add_footprint(&hand, footprint, device, knowledge);
    return kernel;
}

bool kernels_emulate(struct process *process, const struct launch_record *launch, uint32_t device,
                     const struct former_accesses *former, struct launch_knowledge *knowledge) {
    struct kernel *kernel = kernels_find(&process->kernels, launch->kernel);
    struct launch_in_hand hand = {process->space, kernel, launch, &process->accesses, EVIDENCE_SASS, .former = former};
    const char *why_not;
    const struct kernel_footprint *footprint = emulation_footprint(process, kernel, launch, former, &why_not);
    process->accesses.count = 0;
    if (footprint) {
        why_not =
            footprint->unknown || !footprint->sampled ? footprint->unknown : "it has too many threads to emulate all";
        *knowledge = (struct launch_knowledge){0};
        add_footprint(&hand, footprint, device, knowledge);
        knowledge->exact &= !why_not;
    }
    knowledge->missed = why_not ? not_understood(process->coverage, why_not) : NULL;
    return footprint;
}
