#include "model/process.h"

// A launch that is larger than this is worked out each time, which bounds the memory.
enum { KNOWN_LAUNCH_BYTES_MAX = 4096 };

// The words of a launch's record that its accesses depend on: its shape, its kernel and its arguments.
struct launch_words {
    const char *bytes;
    size_t count;
};

// One allocation, in which the accesses follow the words.
struct known_launch {
    uint64_t version;
    const struct kernel *kernel;
    struct launch_knowledge knowledge;
    uint32_t module_copy;
    size_t word_count, access_count;
    uint64_t words[];
};

static struct launch_words words_of(const struct launch_record *launch) {
    size_t start = offsetof(struct launch_record, grid);
    return (struct launch_words){(const char *)launch + start, (launch->head.size - start) / sizeof(uint64_t)};
}

static uint64_t word_at(struct launch_words words, size_t index) {
    uint64_t word;
    memcpy(&word, words.bytes + index * sizeof word, sizeof word);
    return word;
}

// Only its highest bits are well mixed.
static uint64_t hash_of(struct launch_words words) {
    uint64_t hash = 0;
    for (size_t i = 0; i < words.count; i++)
        hash = (hash + word_at(words, i)) * 0x9e3779b97f4a7c15;
    return hash;
}

// Both parts only grow, so their sum changes when either does.
static uint64_t version_of(const struct process *process) {
    return process->recent_launches.kernels_version + space_version(process->space);
}

static bool is_launch(const struct known_launch *known, struct launch_words words, uint32_t module_copy) {
    return known->module_copy == module_copy && known->word_count == words.count &&
           memcmp(known->words, words.bytes, words.count * sizeof(uint64_t)) == 0;
}

__attribute__((noinline)) static void remember(const struct process *process, struct launch_slot *slot,
                                               struct launch_words words, uint32_t module_copy,
                                               const struct kernel *kernel, const struct launch_knowledge *knowledge) {
    const access_list *accesses = &process->accesses;
    size_t words_size = words.count * sizeof(uint64_t), accesses_size = accesses->count * sizeof(struct access);
    if (words_size + accesses_size > KNOWN_LAUNCH_BYTES_MAX)
        return;
    struct known_launch *known = slot->launch = alloc_resize(slot->launch, sizeof *known + words_size + accesses_size);
    *known = (struct known_launch){version_of(process), kernel, *knowledge, module_copy, words.count, accesses->count};
    memcpy(known->words, words.bytes, words_size);
    if (accesses_size)
        memcpy(known->words + words.count, accesses->items, accesses_size);
}

static const struct kernel *recall(const struct known_launch *known, access_list *accesses,
                                   struct launch_knowledge *knowledge) {
    const struct access *remembered = (const struct access *)(known->words + known->word_count);
    ARRAY_RESERVE(*accesses, known->access_count);
    accesses->count = known->access_count;
    for (size_t i = 0; i < known->access_count; i++)
        accesses->items[i] = remembered[i];
    *knowledge = known->knowledge;
    return known->kernel;
}

// One that comes only once in a version costs no copy.
const struct kernel *recent_launches_accesses(struct process *process, const struct launch_record *launch,
                                              uint32_t module_copy, struct launch_knowledge *knowledge) {
    struct launch_words words = words_of(launch);
    uint64_t version = version_of(process), hash = hash_of(words);
    struct launch_slot *slot = &process->recent_launches.slots[(hash >> 32) * RECENT_LAUNCHES >> 32];
    const struct known_launch *known = slot->launch;
    bool comes_again = slot->hash == hash + version;
    slot->hash = hash + version;
    if (comes_again && known && known->version == version && is_launch(known, words, module_copy))
        return recall(known, &process->accesses, knowledge);
    const struct kernel *kernel = kernels_accesses(process, launch, module_copy, knowledge);
    if (comes_again)
        remember(process, slot, words, module_copy, kernel, knowledge);
    return kernel;
}

void recent_launches_free(struct recent_launches *recent) {
    for (size_t i = 0; i < RECENT_LAUNCHES; i++)
        free(recent->slots[i].launch);
}
