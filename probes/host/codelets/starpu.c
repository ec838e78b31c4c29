#include "host/codelets/starpu.h"

#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "host/codelets/codelet.h"
#include "host/codelets/starpu_task.h"

// A stripped program has no symbols, but StarPU names this variable in its constants. They precede any device code.
#define STARPU_FINGERPRINT "STARPU_WORKERS_CUDAID"
enum { FINGERPRINT_SEARCH_MAX = 32 << 20 };

static const struct {
    const char *file_prefix;
    bool (*attach)(const struct dl_phdr_info *library);
} series[] = {
    {"libstarpu-1.3.", starpu13_attach},
    {"libstarpu-1.4.", starpu14_attach},
};

static bool found, started_before_us;

static bool attach(const struct dl_phdr_info *library, const char *file) {
    for (size_t i = 0; i < COUNT_OF(series); i++)
        if (starts_with(file, series[i].file_prefix))
            return starpu_task_use_library(library->dlpi_name) && series[i].attach(library);
    return false;
}

void starpu_consider(const struct dl_phdr_info *object) {
    const char *file = path_basename(object->dlpi_name);
    if (!starts_with(file, "libstarpu-"))
        return;
    found = true;
    if (started_before_us)
        CODELET_BLIND_SPOT_ONCE("StarPU's codelets may go unchecked: a library's constructor started CUDA");
    if (!attach(object, file))
        CODELET_BLIND_SPOT_ONCE("the codelets of %s are not checked: only one StarPU, 1.3 or 1.4, is followed", file);
}

// Not memmem: AddressSanitizer intercepts it, and would object to the padding that it puts between constants.
static bool holds_fingerprint(const char *bytes, size_t size) {
    for (size_t start = 0; start + sizeof STARPU_FINGERPRINT <= size; start++)
        for (size_t i = 0; bytes[start + i] == STARPU_FINGERPRINT[i]; i++)
            if (!STARPU_FINGERPRINT[i])
                return true;
    return false;
}

static int program_has_fingerprint(struct dl_phdr_info *program, size_t size, void *result) {
    (void)size;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        size_t length = segment->p_filesz < FINGERPRINT_SEARCH_MAX ? segment->p_filesz : FINGERPRINT_SEARCH_MAX;
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            holds_fingerprint((const char *)(program->dlpi_addr + segment->p_vaddr), length))
            *(bool *)result = true;
    }
    return 1;
}

// Null unless some object that was loaded at the start exports it.
extern int starpu_init(void *configuration) __attribute__((weak, visibility("default")));

static void look_for_static_starpu(void) {
    if (found)
        return;
    bool linked = starpu_init;
    if (!linked)
        dl_iterate_phdr(program_has_fingerprint, &linked);
    if (linked)
        codelet_blind_spot("StarPU is linked statically, so its codelets are not checked: link it as a shared "
                           "library, or name the synchronous ones with --codelet");
}

void starpu_listen(void) {
    static struct shim_listener listener = {.started = look_for_static_starpu};
    started_before_us = streamsan_active();
    shim_listen(&listener);
}
