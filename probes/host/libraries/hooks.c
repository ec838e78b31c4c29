// Stands in for the functions that have rows, in each library as it is loaded.
#include <fnmatch.h>

#include "base/text.h"
#include "host/libraries/dispatch.h"
#include "runtime/loads.h"

struct attachment {
    struct instance instance;
    const struct library *library;
    char *path;
    char sample[FUNCTION_NAME_MAX]; // one of its hooks, which tells whether this copy has been hooked
};

static ARRAY(struct attachment *) attachments;

struct attaching {
    const struct dl_phdr_info *object;
    struct attachment *attachment;
};

static uint64_t run_hook(const void *hook, const struct raw_arguments *arguments) {
    return dispatch(hook, arguments);
}

static void attach_function(void *self, const struct function *function) {
    const struct attaching *attaching = self;
    ElfW(Sym) *symbol = exports_find(attaching->object, function->symbol);
    if (!symbol)
        return;
    struct hook *hook = NEW(struct hook);
    *hook = (struct hook){*function, &attaching->attachment->instance, exports_address(attaching->object, symbol)};
    stand_in_for(attaching->object, symbol, (struct stand_in){run_hook, hook, function->parameter_count});
    if (!attaching->attachment->sample[0])
        memcpy(attaching->attachment->sample, function->symbol, sizeof function->symbol);
}

static struct attachment *attachment_of(const struct dl_phdr_info *object, const struct library *library) {
    ARRAY_EACH (known, attachments)
        if ((*known)->library == library && strcmp((*known)->path, object->dlpi_name) == 0)
            return *known;
    struct attachment *added = NEW(struct attachment);
    *added = (struct attachment){.library = library, .path = alloc_string(object->dlpi_name)};
    ARRAY_PUSH(attachments, added);
    return added;
}

// What cannot be hooked queues its work without operands, and the analysis makes that a blind spot.
static void attach(const struct dl_phdr_info *object, const struct library *library) {
    struct attachment *attachment = attachment_of(object, library);
    if (stand_in_exists(object, attachment->sample) || !exports_set_writable(object, true))
        return;
    for (size_t i = 0; library->queries[i]; i++)
        attachment->instance.queries[i] =
            (library_query *)exports_address(object, exports_find(object, library->queries[i]));
    table_each_function(library, attach_function, &(struct attaching){object, attachment});
    exports_set_writable(object, false);
}

static int attach_if_known(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *file = path_basename(object->dlpi_name);
    for (const struct library *const *library = libraries; *library; library++)
        if (fnmatch((*library)->file, file, 0) == 0)
            attach(object, *library);
    return 0;
}

__attribute__((constructor)) static void start_watching(void) {
    static struct load_watcher watcher = {.each_object = attach_if_known, .loaded = stand_ins_take_imports};
    loads_watch(&watcher);
}
