#include "live/codelets/launchers.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"

// A launcher calls a stub that is named by this mark and the kernel's C++ symbol. The stub's static variables keep
// that name even if it is inlined.
#define STUB_MARK "__device_stub_"

struct launcher {
    char *name;
    UT_hash_handle hh;
};

static bool has(struct launcher *launchers, const char *name) {
    struct launcher *found;
    HASH_FIND_STR(launchers, name, found);
    return found;
}

static void add(struct launcher **launchers, const char *name) {
    if (has(*launchers, name))
        return;
    struct launcher *launcher = NEW(struct launcher);
    launcher->name = alloc_string(name);
    HASH_ADD_STR(*launchers, name, launcher);
}

void launchers_note(struct launcher **launchers, const char *symbol) {
    const char *mark = strstr(symbol, STUB_MARK), *digits = mark;
    if (!mark)
        return;
    while (digits > symbol && isdigit((unsigned char)digits[-1]))
        digits--;
    size_t length = strnlen(mark, strtoul(digits, NULL, 10));
    if (length <= strlen(STUB_MARK))
        return;
    char *kernel = alloc_format("%.*s", (int)(length - strlen(STUB_MARK)), mark + strlen(STUB_MARK));
    struct function_names names;
    if (function_names_init(&names, kernel)) {
        add(launchers, names.signature);
        add(launchers, names.qualified); // the whole signature of an extern "C" one
        function_names_free(&names);
    }
    free(kernel);
}

bool launchers_include(struct launcher *launchers, const struct function_names *names) {
    return strstr(names->linked, STUB_MARK) || has(launchers, names->signature);
}

static void launcher_free(struct launcher *launcher) {
    free(launcher->name);
    free(launcher);
}

void launchers_free(struct launcher *launchers) {
    TABLE_FREE(launchers, launcher_free);
}
