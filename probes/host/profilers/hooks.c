// Other users of CUPTI in the program, such as torch.profiler. They often fail in silence when we hold the one
// subscription, and they could end ours.
#include <dlfcn.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/text.h"
#include "runtime/loads.h"
#include "runtime/shim.h"
#include "runtime/stand_ins.h"

enum { CUPTI_SUCCESS = 0, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 39, WORDS_PASSED = 4 };

typedef uint32_t cupti_function(uint64_t, uint64_t, uint64_t, uint64_t);

static uint32_t call_real(const void *self, const struct raw_arguments *arguments) {
    const uint64_t *words = arguments->words;
    return (*(cupti_function *const *)self)(words[0], words[1], words[2], words[3]);
}

// A tool is known by the file that holds its callback.
static uint64_t subscribe(const void *self, const struct raw_arguments *arguments) {
    uint32_t result = call_real(self, arguments);
    Dl_info callback = {0};
    if (result != CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED || !streamsan_active())
        return result;
    dladdr((const void *)arguments->words[1], &callback);
    const char *file = callback.dli_fname ? path_basename(callback.dli_fname) : "a profiler";
    if (!starts_with(file, "libstreamsan-")) {
        char *remark =
            alloc_format("%s could not subscribe to CUPTI, as streamsan had, and may have recorded nothing of the GPU",
                         starts_with(file, "libtorch") ? "torch.profiler" : file);
        streamsan_emit_text(RECORD_REMARK, 0, remark);
        free(remark);
    }
    return result;
}

static uint64_t finalize(const void *self, const struct raw_arguments *arguments) {
    if (!streamsan_active())
        return call_real(self, arguments);
    streamsan_emit_text(RECORD_REMARK, 0,
                        "the program's cuptiFinalize was not passed on, as it would have ended the tracing");
    return CUPTI_SUCCESS;
}

static const struct {
    const char *name;
    uint64_t (*run)(const void *self, const struct raw_arguments *arguments);
} hooks[] = {{"cuptiSubscribe", subscribe}, {"cuptiSubscribe_v2", subscribe}, {"cuptiFinalize", finalize}};

static int attach_if_cupti(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    if (!starts_with(path_basename(library->dlpi_name), "libcupti.so") || stand_in_exists(library, hooks[0].name) ||
        !exports_set_writable(library, true))
        return 0;
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        ElfW(Sym) *symbol = exports_find(library, hooks[i].name);
        void *real = exports_address(library, symbol);
        if (symbol)
            stand_in_for(library, symbol,
                         (struct stand_in){hooks[i].run, alloc_copy(&real, sizeof real), WORDS_PASSED});
    }
    exports_set_writable(library, false);
    return 0;
}

__attribute__((constructor)) static void start_watching(void) {
    static struct load_watcher watcher = {.each_object = attach_if_cupti, .loaded = stand_ins_take_imports};
    loads_watch(&watcher);
}
