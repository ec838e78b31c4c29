// Stands in for the functions that have rows, in each library as it is loaded.
//
// The shim exports none of their names: a program that lacks a library must not find it through us, and a preload
// would miss those that ask the library's own handle, as JAX does. Instead the library's symbols are pointed at our
// entries, and so is what has been bound to them already.
#include <fnmatch.h>
#include <stdarg.h>

#include "arch/entries.h"
#include "base/hash.h"
#include "base/key_map.h"
#include "base/text.h"
#include "host/libraries/dispatch.h"
#include "runtime/linkage.h"
#include "runtime/loads.h"

// A library that is loaded again gets its entries back.
struct attachment {
    struct instance instance;
    const struct library *library;
    char *path;
    size_t first, count;            // of its hooks
    char sample[FUNCTION_NAME_MAX]; // one of them, which tells whether this copy has been hooked
};

static struct hook *hooks[ENTRY_COUNT + 1];
static size_t hook_count;
static ARRAY(struct attachment *) attachments;
static struct key_map fresh_entries; // by the address that each stands for, while imports have yet to be replaced

uint64_t entry_reached(double a, double b, double c, double d, double number, uint64_t first, ...) {
    uint64_t index;
    memcpy(&index, &number, sizeof index);
    const struct hook *hook = hooks[index];
    struct raw_arguments arguments = {{a, b, c, d}, {first}};
    va_list rest;
    va_start(rest, first);
    for (size_t i = 1; i < hook->function.parameter_count; i++)
        arguments.words[i] = va_arg(rest, uint64_t);
    va_end(rest);
    return dispatch(hook, &arguments);
}

static bool is_entry(const void *address) {
    return (uintptr_t)address - (uintptr_t)entry_points < (uintptr_t)ENTRY_COUNT * ENTRY_SIZE;
}

struct attaching {
    const struct dl_phdr_info *object;
    struct attachment *attachment;
    size_t next, end;
};

static void attach_function(void *self, const struct function *function) {
    struct attaching *attaching = self;
    ElfW(Sym) *symbol = exports_find(attaching->object, function->symbol);
    if (!symbol || attaching->next == attaching->end)
        return;
    size_t index = attaching->next++;
    const char *entry = entry_points + index * ENTRY_SIZE;
    struct hook *hook = hooks[index] = hooks[index] ? hooks[index] : NEW(struct hook);
    *hook = (struct hook){*function, &attaching->attachment->instance, exports_address(attaching->object, symbol)};
    *key_map_place(&fresh_entries, hash_word(0, (uintptr_t)hook->original)) = (void *)entry;
    exports_redirect(attaching->object, symbol, entry);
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

static bool is_attached(const struct dl_phdr_info *object, const struct attachment *attachment) {
    return is_entry(exports_address(object, exports_find(object, attachment->sample)));
}

// What cannot be hooked queues its work without operands, and the analysis makes that a blind spot.
static void attach(const struct dl_phdr_info *object, const struct library *library) {
    struct attachment *attachment = attachment_of(object, library);
    if (is_attached(object, attachment) || !exports_set_writable(object, true))
        return;
    bool is_new = !attachment->count;
    if (is_new)
        attachment->first = hook_count;
    for (size_t i = 0; library->queries[i]; i++)
        attachment->instance.queries[i] =
            (library_query *)exports_address(object, exports_find(object, library->queries[i]));
    struct attaching attaching = {object, attachment, attachment->first,
                                  is_new ? ENTRY_COUNT : attachment->first + attachment->count};
    table_each_function(library, attach_function, &attaching);
    exports_set_writable(object, false);
    if (is_new) {
        attachment->count = attaching.next - attachment->first;
        hook_count = attaching.next;
    }
}

static int attach_if_known(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *file = path_basename(object->dlpi_name);
    for (const struct library *const *library = libraries; *library; library++)
        if (fnmatch((*library)->file, file, 0) == 0)
            attach(object, *library);
    return 0;
}

static void *fresh_entry_for(const void *bound) {
    return key_map_find(&fresh_entries, hash_word(0, (uintptr_t)bound));
}

static int replace_imports(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    imports_replace(object, fresh_entry_for);
    return 0;
}

static void hook_loaded(void) {
    dl_iterate_phdr(attach_if_known, NULL);
    if (fresh_entries.count)
        dl_iterate_phdr(replace_imports, NULL);
    key_map_free(&fresh_entries);
}

__attribute__((constructor)) static void start_watching(void) {
    static struct load_watcher watcher = {.loaded = hook_loaded};
    loads_watch(&watcher);
}
