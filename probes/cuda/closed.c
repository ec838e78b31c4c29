#include "cuda/closed.h"

#include <fnmatch.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "protocol/closed_libraries.h"

enum { CALLER_DEPTH = 96 };

static const char *const closed_files[] = {CLOSED_COMPUTE_LIBRARIES, CLOSED_OTHER_LIBRARIES, NULL};
// These lie between any caller and the probe.
static const char *const go_betweens[] = {
    "libstreamsan-*", "libcupti*",   "libsanitizer-*", "libcuda.so*", "libcudart*",  "libc.so*",
    "libc-*",         "libpthread*", "ld-linux*",      "libstdc++*",  "lib[at]san*", NULL,
};

static bool is_named(const char *path, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, path_basename(path), 0) != 0)
        patterns++;
    return *patterns;
}

bool closed_file(const char *path) {
    return is_named(path, closed_files);
}

enum caller_search closed_find_caller(struct loaded_object *caller) {
    void *frames[CALLER_DEPTH];
    for (size_t i = 0, count = streamsan_backtrace(frames, CALLER_DEPTH); i < count; i++) {
        if (!streamsan_find_object((const char *)frames[i] - 1, caller))
            return CALLER_IN_NO_FILE;
        if (!is_named(caller->path, go_betweens))
            return CALLER_FOUND;
    }
    return CALLER_NOT_SHOWN;
}

// A stack that shows no caller could hide any.
bool closed_caller(void) {
    struct loaded_object caller;
    enum caller_search search = closed_find_caller(&caller);
    return search == CALLER_FOUND ? closed_file(caller.path) : search == CALLER_NOT_SHOWN;
}

static bool starts_with_any(const char *mangled, const char *const *starts) {
    const char *identifier = starts_with(mangled, "_Z") ? mangled + strspn(mangled, "_ZNL0123456789") : mangled;
    while (*starts && !starts_with(identifier, *starts))
        starts++;
    return *starts;
}

bool closed_kernel_name(const char *mangled) {
    static const char *const starts[] = {CLOSED_KERNEL_STARTS, NULL}, *const marks[] = {CLOSED_KERNEL_MARKS};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(mangled, marks[i]))
            return true;
    return starts_with_any(mangled, starts);
}

bool closed_kernel_communicates(const char *mangled) {
    static const char *const starts[] = {COMMUNICATING_KERNEL_STARTS, NULL};
    return starts_with_any(mangled, starts);
}
