#include "cuda/kernels.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/table.h"
#include "base/text.h"

enum { CACHED_PAIRS = 128, SLAB_BYTES = 64 << 10 };

typedef ARRAY(struct parameter_item) parameter_list;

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
static parameter_list read_parameters(void *handle, bool is_function) {
    parameter_list parameters = {0};
    for (size_t index = 0, offset, size; is_function ? DRIVER_ASK(function_parameter, handle, index, &offset, &size)
                                                     : DRIVER_ASK(kernel_parameter, handle, index, &offset, &size);
         index++)
        ARRAY_PUSH(parameters, (struct parameter_item){(uint32_t)offset, (uint32_t)size});
    return parameters;
}

// Kernels lie side by side: strewn over the program's heap, each would cost its launch a miss in the TLB.
static struct known_kernel *keep(const struct known_kernel *kernel, const parameter_list *parameters) {
    static char *slab;
    static size_t left;
    size_t size = sizeof *kernel + parameters->count * sizeof *parameters->items;
    pthread_mutex_lock(&lock);
    if (left < size)
        slab = alloc_zeroed(left = size + SLAB_BYTES);
    struct known_kernel *kept = (struct known_kernel *)slab;
    slab += size;
    left -= size;
    pthread_mutex_unlock(&lock);
    *kept = *kernel;
    ARRAY_EACH (parameter, *parameters) {
        kept->parameters[kept->parameter_count++] = *parameter;
        if (parameter->offset + parameter->size > kept->arguments_size)
            kept->arguments_size = parameter->offset + parameter->size;
    }
    return kept;
}

static void send_kernel(const struct known_kernel *kernel, const char *name) {
    struct kernel_record record = {
        {.type = RECORD_KERNEL}, kernel->id, kernel->parameter_count, kernel->image, contexts_current_architecture()};
    struct text tail = {0};
    text_add_bytes(&tail, (const char *)kernel->parameters, kernel->parameter_count * sizeof(struct parameter_item));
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
    parameter_list parameters = read_parameters(handle, is_function);
    const struct known_kernel *kept = keep(&kernel, &parameters);
    ARRAY_FREE(parameters);
    send_kernel(kept, name);
    return kept;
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
    static __thread struct binding cache[CACHED_PAIRS][2];
    struct binding *cached = cache[(hash_word(0, HANDLE(handle)) >> 32) % CACHED_PAIRS];
    unsigned now = generation;
    for (size_t i = 0; i < COUNT_OF(*cache); i++)
        if (cached[i].kernel && cached[i].handle == handle && cached[i].generation == now)
            return cached[i].kernel;
    cached[1] = cached[0];
    *cached = look_up(handle);
    if (!cached->kernel || cached->generation != now) {
        *cached = (struct binding){handle, now, ask_driver(handle, cached->kernel)};
        store(*cached);
    }
    return cached->kernel;
}
