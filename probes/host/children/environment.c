#include "host/children/environment.h"

#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "protocol/control.h"
#include "protocol/variables.h"
#include "runtime/loaded.h"

struct variable {
    char *entry;        // NAME=VALUE
    size_t name_length; // with the sign
    bool is_list;       // the value is added to what the program set
};

static ARRAY(struct variable) ours;
static struct control_address command;

static const char *value_in(char *const *environment, const char *name_and_sign, size_t length) {
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name_and_sign, length) == 0)
            return *environment + length;
    return NULL;
}

static void keep(char *entry, bool is_list) {
    ARRAY_PUSH(ours, (struct variable){entry, strcspn(entry, "=") + 1, is_list});
}

static bool names_our_library(const char *path) {
    return starts_with(path_basename(path), "libstreamsan-");
}

// LD_PRELOAD splits at spaces, so such a folder goes in the search path.
static void keep_preload(void) {
    static struct loaded_object shim;
    if (!streamsan_find_object(&shim, &shim))
        return;
    const char *name = path_basename(shim.path);
    bool spaced = strchr(shim.path, ' ');
    keep(alloc_format("LD_PRELOAD=%s", spaced ? name : shim.path), true);
    if (spaced)
        keep(alloc_format("LD_LIBRARY_PATH=%.*s", (int)(name - shim.path - 1), shim.path), true);
}

// They are copied, since a program may overwrite the originals to change its title.
__attribute__((constructor)) static void note_variables(void) {
    if (!environ || !control_locate(SERVICE_RING, &command))
        return;
    for (char **entry = environ; *entry; entry++) {
        bool injects = starts_with(*entry, INJECTION_VARIABLE "=") || starts_with(*entry, NVTX_INJECTION_VARIABLE "=");
        if (injects ? names_our_library(*entry) : starts_with(*entry, "STREAMSAN_"))
            keep(alloc_string(*entry), false);
    }
    keep_preload();
}

static bool is_missing(const struct variable *variable, char *const *environment) {
    const char *value = value_in(environment, variable->entry, variable->name_length);
    return !value || (variable->is_list && !strstr(value, variable->entry + variable->name_length));
}

// Another value is an inner streamsan's, or an empty one that asks not to be traced.
static bool names_other_command(char *const *environment) {
    ARRAY_EACH (variable, ours) {
        const char *value = value_in(environment, variable->entry, variable->name_length);
        if (starts_with(variable->entry, CONTROL_VARIABLE "="))
            return value && strcmp(value, variable->entry + variable->name_length) != 0;
    }
    return true;
}

static size_t count_entries(char *const *environment) {
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

static size_t size_of_table(char *const *environment) {
    return (count_entries(environment) + ours.count + 1) * sizeof(char *);
}

size_t environment_room_needed(char *const *environment) {
    if (names_other_command(environment))
        return 0;
    const char *injected = value_in(environment, INJECTION_VARIABLE "=", strlen(INJECTION_VARIABLE "="));
    if (injected && !names_our_library(injected))
        control_notify(&command, NOTICE_RIVAL);
    size_t text = 0;
    ARRAY_EACH (variable, ours) {
        const char *value = value_in(environment, variable->entry, variable->name_length);
        if (is_missing(variable, environment))
            text += strlen(variable->entry) + (value ? strlen(value) : 0) + sizeof ":";
    }
    return text ? size_of_table(environment) + text : 0;
}

char **environment_restore(char *const *environment, void *room) {
    char **restored = room, *text = (char *)room + size_of_table(environment);
    size_t count = count_entries(environment);
    for (size_t i = 0; i < count; i++)
        restored[i] = environment[i];
    ARRAY_EACH (variable, ours) {
        if (!is_missing(variable, environment))
            continue;
        size_t at = 0;
        while (at < count && strncmp(restored[at], variable->entry, variable->name_length) != 0)
            at++;
        if (at == count) {
            restored[count++] = variable->entry;
            continue;
        }
        char *joined = text;
        text = stpcpy(stpcpy(text, restored[at]), restored[at][variable->name_length] ? ":" : "");
        text = stpcpy(text, variable->entry + variable->name_length) + 1;
        restored[at] = joined;
    }
    restored[count] = NULL;
    return restored;
}
