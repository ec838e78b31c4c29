// StarPU 1.4 calls one profiling tool around each codelet. Its getenv is redirected to name the shim as that tool,
// which leaves the real environment alone; the shim then registers the user's tool, if there is one, through itself.
// The callbacks' arguments change between releases, so they are passed on and never read.
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "host/codelets/starpu.h"
#include "host/codelets/starpu_task.h"
#include "runtime/linkage.h"

#define TOOL_VARIABLE "STARPU_PROF_TOOL"
#define TOOL_ENTRY "starpu_prof_tool_library_register"

enum { EVENT_START_GPU_EXEC = 11, EVENT_END_GPU_EXEC = 12, COMMAND_REGISTER = 0 };

typedef void tool_callback(void *info, void *event_info, void *api_info);
typedef void registrar(int event, tool_callback *callback, int command);
typedef void tool_entry(registrar *add, registrar *remove);

SHIM_EXPORT tool_entry starpu_prof_tool_library_register;

static registrar *starpu_add, *starpu_remove;
static tool_entry *users_entry;
static tool_callback *users_start, *users_end;
static SHIM_THREAD_LOCAL bool awaiting_registration;

// The events nest when StarPU runs a function on each worker; only the outer pair is a task's.
static SHIM_THREAD_LOCAL unsigned depth;
static SHIM_THREAD_LOCAL struct codelet running;

static void on_start(void *info, void *event_info, void *api_info) {
    if (users_start)
        users_start(info, event_info, api_info);
    int saved_errno = errno;
    struct cuda_task current;
    if (depth++ == 0 && starpu_task_current(&current))
        starpu_task_enter(&running, &current, *current.function);
    errno = saved_errno;
}

static void on_end(void *info, void *event_info, void *api_info) {
    if (--depth == 0 && running.function) {
        codelet_leave(&running);
        running.function = NULL;
    }
    if (users_end)
        users_end(info, event_info, api_info);
}

static bool keep_if_shared(int event, tool_callback *callback) {
    if (event == EVENT_START_GPU_EXEC)
        users_start = callback;
    if (event == EVENT_END_GPU_EXEC)
        users_end = callback;
    return event == EVENT_START_GPU_EXEC || event == EVENT_END_GPU_EXEC;
}

static void add_for_user(int event, tool_callback *callback, int command) {
    if (!keep_if_shared(event, callback))
        starpu_add(event, callback, command);
}

static void remove_for_user(int event, tool_callback *callback, int command) {
    if (!keep_if_shared(event, NULL))
        starpu_remove(event, callback, command);
}

static bool is_in_shim(const void *address) {
    Dl_info shim, other;
    return dladdr((void *)on_start, &shim) && dladdr(address, &other) && shim.dli_fbase == other.dli_fbase;
}

// A tool may also be in the program or preloaded. Failing that, this finds StarPU's own empty entry, or nothing.
static tool_entry *linked_entry(void) {
    void *entry = dlsym(RTLD_DEFAULT, TOOL_ENTRY);
    if (!entry || is_in_shim(entry))
        entry = dlsym(RTLD_NEXT, TOOL_ENTRY);
    dlerror();
    return (tool_entry *)entry;
}

void starpu_prof_tool_library_register(registrar *add, registrar *remove) {
    if (!awaiting_registration) {
        // A StarPU that is not followed has found us in place of a preloaded tool.
        tool_entry *hidden = (tool_entry *)dlsym(RTLD_NEXT, TOOL_ENTRY);
        if (hidden)
            hidden(add, remove);
        return;
    }
    awaiting_registration = false;
    starpu_add = add;
    starpu_remove = remove;
    users_start = users_end = NULL;
    add(EVENT_START_GPU_EXEC, on_start, COMMAND_REGISTER);
    add(EVENT_END_GPU_EXEC, on_end, COMMAND_REGISTER);
    if (users_entry)
        users_entry(add_for_user, remove_for_user);
}

static char *name_tool(char *users_tool) {
    void *library = users_tool ? dlopen(users_tool, RTLD_LAZY) : NULL;
    users_entry = library ? (tool_entry *)dlsym(library, TOOL_ENTRY) : users_tool ? NULL : linked_entry();
    Dl_info shim;
    if ((users_tool && !users_entry) || !dladdr((void *)on_start, &shim)) {
        codelet_blind_spot("StarPU's codelets are not checked: " TOOL_VARIABLE " names no usable tool");
        return users_tool; // for StarPU to complain about
    }
    awaiting_registration = true;
    return (char *)shim.dli_fname;
}

static char *getenv_for_starpu(const char *name) {
    int saved_errno = errno;
    if (awaiting_registration)
        CODELET_BLIND_SPOT_ONCE("StarPU's codelets are not checked: it was built with --disable-prof-tool");
    awaiting_registration = false;
    char *value = strcmp(name, TOOL_VARIABLE) == 0 ? name_tool(getenv(name)) : getenv(name);
    errno = saved_errno;
    return value;
}

bool starpu14_attach(const struct dl_phdr_info *library) {
    return imports_redirect(library, "getenv", (void *)getenv_for_starpu);
}
