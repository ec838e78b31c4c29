#include "host/codelets/patcher.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/text.h"
#include "host/codelets/codelet.h"
#include "host/codelets/detour.h"
#include "host/codelets/hooks.h"
#include "runtime/control.h"

#define C_LIBRARY "libc.so"

// Hooks themselves run on these, or within them; a broad pattern must not reach them.
static const char *const never_hooked[] = {
    "linux-vdso", "ld-linux", "libpthread.", "libdl.",    "libgcc_s.",     "libunwind.",
    "libasan.",   "libtsan.", "libcuda.so",  "libcupti.", "libstreamsan-",
};

struct visited {
    uint64_t identity;
    struct detour_sample sample;
};

static struct control_address command;
static bool hooking;
static ARRAY(struct visited) visited;

void patcher_init(void) {
    if (!control_locate(SERVICE_CODELETS, &command))
        return;
    int saved_errno = errno;
    const char *problem = hooks_prepare();
    if (problem) {
        codelet_blind_spot("--codelet has no effect: %s", problem);
    } else {
        hooking = true;
        codelet_prepare_for_forks();
    }
    errno = saved_errno;
}

static struct detour_sample ask_and_apply(const struct dl_phdr_info *object, enum patch_request request) {
    const char *path = object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct control_message message = {.service = SERVICE_CODELETS, .topic = request};
    struct detour_sample sample = {0};
    void *patches = NULL;
    if (file >= 0 && streamsan_ask(&command, &message, file, NULL, &patches))
        sample = detour_apply(object, request, patches, message.size / sizeof(struct patch));
    else
        codelet_blind_spot("--codelet could not search %s", path);
    free(patches);
    if (file >= 0)
        close(file);
    return sample;
}

static struct visited *visit_of(uint64_t identity) {
    ARRAY_EACH (visit, visited)
        if (visit->identity == identity)
            return visit;
    return NULL;
}

void patcher_consider(const struct dl_phdr_info *object) {
    if (!hooking)
        return;
    const char *file = path_basename(object->dlpi_name);
    for (size_t i = 0; i < COUNT_OF(never_hooked); i++)
        if (starts_with(file, never_hooked[i]))
            return;
    enum patch_request request = starts_with(file, C_LIBRARY) ? PATCH_LONG_JUMPS : PATCH_CODELETS;
    uint64_t identity = hash_string(object->dlpi_addr, object->dlpi_name);
    struct visited *visit = visit_of(identity);
    if (!visit)
        ARRAY_PUSH(visited, (struct visited){identity, ask_and_apply(object, request)});
    else if (detour_was_lost(object, &visit->sample))
        visit->sample = ask_and_apply(object, request);
}
