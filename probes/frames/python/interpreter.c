#include "frames/python/interpreter.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "runtime/shim.h"

static bool seen;

// A static interpreter exports these too, for its extension modules.
static void *symbol(const char *name) {
    return dlsym(RTLD_DEFAULT, name);
}

// Layouts still move between the pre-releases of a version, such as "3.14.0a2".
static const struct python_layout *layout_of_version(const char *version) {
    if (!starts_with(version, "3."))
        return NULL;
    char *rest;
    long minor = strtol(version + 2, &rest, 10);
    rest += strspn(rest, ".0123456789");
    return *rest == 'a' || *rest == 'b' ? NULL : python_layout_of(minor);
}

// Free-threaded builds, and those that trace references, give each object a longer header.
static bool objects_fit(const struct interpreter *python) {
    size_t instructions = python->layout.code_instructions;
    return PYTHON_FIELD(void *, python->code_type, PYTHON_OBJECT_TYPE) == symbol("PyType_Type") &&
           (!instructions || PYTHON_FIELD(size_t, python->code_type, PYTHON_TYPE_BASIC_SIZE) == instructions);
}

static bool can_follow(struct interpreter *python, const struct python_layout *layout) {
    void *is_finalizing = symbol("Py_IsFinalizing");
    *python = (struct interpreter){
        .layout = *layout,
        .code_type = symbol("PyCode_Type"),
        .this_thread = (void *(*)(void))symbol("PyGILState_GetThisThreadState"),
        .is_finalizing = (int (*)(void))(is_finalizing ? is_finalizing : symbol("_Py_IsFinalizing")),
        .line_at = (int (*)(void *, int))symbol("PyCode_Addr2Line"),
    };
    return python->code_type && python->this_thread && python->is_finalizing && python->line_at && objects_fit(python);
}

bool interpreter_find(struct interpreter *interpreter) {
    const char *(*get_version)(void) = (const char *(*)(void))symbol("Py_GetVersion");
    const char *version = get_version ? get_version() : NULL;
    const struct python_layout *layout = version ? layout_of_version(version) : NULL;
    bool followed = layout && can_follow(interpreter, layout);
    seen = version;
    if (seen && !followed) {
        char what[128];
        snprintf(what, sizeof what, "Python lines are not shown for %sPython %.*s",
                 layout ? "this free-threaded or special build of " : "", (int)strcspn(version, " "), version);
        streamsan_emit_text(RECORD_BLIND_SPOT, 0, what);
    }
    dlerror(); // a failed look-up is not the target's to find
    return followed;
}

bool interpreter_was_seen(void) {
    return seen;
}
