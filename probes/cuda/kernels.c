#include "cuda/kernels.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/table.h"
#include "base/text.h"

enum { CACHED_KERNELS = 128 };

struct binding {
    void *handle;
    unsigned generation;
    const struct known_kernel *kernel;
};

static struct entry {
    struct binding binding;
    UT_hash_handle hh;
} * entries;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint generation;

void kernels_doubt_handles(void) {
    generation++;
}

static uint32_t image_of(void *handle, bool is_function) {
    CUmodule module;
    CUlibrary library;
    uint32_t image = 0;
    if (is_function && DRIVER_ASK(function_module, &module, handle))
        image = images_find(module);
    if (!is_function && DRIVER_ASK(kernel_library, &library, handle))
        image = images_find(library);
    return image ? image : images_find(handle);
}

// The driver gives no count: the first index that it refuses is the end.
static void read_parameters(struct known_kernel *kernel, void *handle, bool is_function) {
    for (size_t index = 0, offset, size; is_function ? DRIVER_ASK(function_parameter, handle, index, &offset, &size)
                                                     : DRIVER_ASK(kernel_parameter, handle, index, &offset, &size);
         index++) {
        ARRAY_PUSH(kernel->parameters, (struct parameter_item){(uint32_t)offset, (uint32_t)size});
        if (offset + size > kernel->arguments_size)
            kernel->arguments_size = (uint32_t)(offset + size);
    }
}

static void send_kernel(const struct known_kernel *kernel, const char *name) {
    struct kernel_record record = {{.type = RECORD_KERNEL},
                                   kernel->id,
                                   (uint32_t)kernel->parameters.count,
                                   kernel->image,
                                   contexts_current_architecture()};
    struct text tail = {0};
    text_add_bytes(&tail, (const char *)kernel->parameters.items,
                   kernel->parameters.count * sizeof(struct parameter_item));
    text_add(&tail, "%s", name);
    streamsan_emit(&record.head, sizeof record, tail.chars, tail.length + 1);
    free(tail.chars);
}

// No lock is held here, as the driver may take its own.
static const struct known_kernel *ask_driver(void *handle, const struct known_kernel *before) {
    static atomic_uint ids;
    const char *name = NULL;
    bool is_function = !DRIVER_ASK(kernel_name, &name, handle);
    if ((is_function && !DRIVER_ASK(function_name, &name, handle)) || !name)
        name = "";
    struct known_kernel kernel = {.image = images_for_kernel(image_of(handle, is_function), name),
                                  .name_hash = hash_string(0, name)};
    if (before && before->image == kernel.image && before->name_hash == kernel.name_hash)
        return before;
    kernel.id = ++ids;
    read_parameters(&kernel, handle, is_function);
    send_kernel(&kernel, name);
    return alloc_copy(&kernel, sizeof kernel);
}

static struct binding look_up(void *handle) {
    pthread_mutex_lock(&lock);
    struct entry *entry = TABLE_FIND(entries, handle);
    struct binding binding = entry ? entry->binding : (struct binding){.handle = handle};
    pthread_mutex_unlock(&lock);
    return binding;
}

static void store(struct binding binding) {
    pthread_mutex_lock(&lock);
    struct entry *entry = TABLE_FIND(entries, binding.handle);
    if (!entry) {
        entry = NEW(struct entry);
        entry->binding = binding;
        TABLE_ADD(entries, binding.handle, entry);
    }
    entry->binding = binding;
    pthread_mutex_unlock(&lock);
}

const struct known_kernel *kernels_find(void *handle) {
    static __thread struct binding cache[CACHED_KERNELS];
    struct binding *cached = &cache[(hash_word(0, HANDLE(handle)) >> 32) % CACHED_KERNELS];
    unsigned now = generation;
    if (cached->kernel && cached->handle == handle && cached->generation == now)
        return cached->kernel;
    *cached = look_up(handle);
    if (!cached->kernel || cached->generation != now) {
        *cached = (struct binding){handle, now, ask_driver(handle, cached->kernel)};
        store(*cached);
    }
    return cached->kernel;
}
