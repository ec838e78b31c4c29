#include "measure/modules.h"

#include <pthread.h>

#include "base/table.h"
#include "cuda/decoders.h"
#include "measure/machine_code.h"

extern const char patches_image[];

static struct module {
    CUmodule handle;
    bool patched;
    machine_kernel_list kernels;
    UT_hash_handle hh;
} * modules;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct selection selection;

// The Sanitizer wants patching done by one thread at a time. Launches never wait for this lock.
static pthread_mutex_t patching = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static ARRAY(CUcontext) contexts_with_patches;
static bool adding_patches;

void modules_start(void) {
    selection = selection_of_environment();
}

static bool add_patches(CUcontext context) {
    ARRAY_EACH (known, contexts_with_patches)
        if (*known == context)
            return true;
    adding_patches = true;
    bool added = sanitizer.add_patches(patches_image, context) == SANITIZER_SUCCESS;
    adding_patches = false;
    if (added)
        ARRAY_PUSH(contexts_with_patches, context);
    return added;
}

static bool patch(CUcontext context, CUmodule module) {
    pthread_mutex_lock(&patching);
    bool patched =
        !adding_patches && add_patches(context) &&
        !sanitizer.patch_instructions(SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, module, "streamsan_access") &&
        !sanitizer.patch_instructions(SANITIZER_INSTRUCTION_MEMCPY_ASYNC, module, "streamsan_async_copy") &&
        !sanitizer.patch_module(module);
    pthread_mutex_unlock(&patching);
    return patched;
}

void modules_unload(CUmodule handle) {
    pthread_mutex_lock(&lock);
    struct module *module = TABLE_FIND(modules, handle);
    if (module) {
        HASH_DEL(modules, module);
        ARRAY_FREE(module->kernels);
        free(module);
    }
    pthread_mutex_unlock(&lock);
}

void modules_load(const Sanitizer_ResourceModuleData *loaded) {
    struct module module = {.handle = loaded->module};
    modules_unload(loaded->module);
    bool readable = machine_code_read(loaded->pCubin, loaded->cubinSize, images_module_is_closed(loaded->library),
                                      &selection, &module.kernels);
    if (readable && !module.kernels.count)
        return;
    module.patched = patch(loaded->context, loaded->module);
    struct module *kept = alloc_copy(&module, sizeof module);
    pthread_mutex_lock(&lock);
    TABLE_ADD(modules, handle, kept);
    pthread_mutex_unlock(&lock);
}

void modules_end_context(CUcontext context) {
    pthread_mutex_lock(&patching);
    for (size_t i = contexts_with_patches.count; i-- > 0;)
        if (contexts_with_patches.items[i] == context)
            ARRAY_SWAP_OUT(contexts_with_patches, i);
    pthread_mutex_unlock(&patching);
}

bool modules_any(void) {
    pthread_mutex_lock(&lock);
    bool any = modules;
    pthread_mutex_unlock(&lock);
    return any;
}

struct kernel_status modules_look_up(CUmodule handle, const char *mangled) {
    pthread_mutex_lock(&lock);
    const struct module *module = TABLE_FIND(modules, handle);
    const struct machine_kernel *kernel = module ? machine_code_find(&module->kernels, mangled) : NULL;
    struct kernel_status status = {kernel, module && module->patched, kernel ? kernel->traits : EVERY_TRAIT};
    pthread_mutex_unlock(&lock);
    status.wanted = status.wanted || selection_has(&selection, mangled);
    status.flags |= status.patched ? 0 : ACCESSES_NOT_PATCHED;
    return status;
}
