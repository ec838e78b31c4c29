#include "host/guard/fitness.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arch/machine.h"
#include "base/text.h"

static bool has_line(const char *path, bool (*matches)(const char *line)) {
    FILE *file = fopen(path, "re");
    char line[256];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = matches(line);
    if (file)
        fclose(file);
    return found;
}

// A debugger would stop at each of our faults.
static bool names_debugger(const char *line) {
    static const char label[] = "TracerPid:";
    return starts_with(line, label) && strtol(line + strlen(label), NULL, 10) != 0;
}

// One that was set up by code that is linked into the program, past every hook.
static bool maps_io_queue(const char *line) {
    return strstr(line, "[io_uring]") || strstr(line, "/[aio]");
}

enum { SHIM_IS_FIRST = 1, LIBC_IS_FIRST };

// Loaded only with the probe, the shim stands behind the C library, and none of its hooks is called.
static int find_first(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *name = path_basename(info->dlpi_name);
    return starts_with(name, "libstreamsan-shim.") ? SHIM_IS_FIRST : starts_with(name, "libc.so") ? LIBC_IS_FIRST : 0;
}

enum blind_spot fitness_obstacle(void) {
    return !MACHINE_SUPPORTED                                   ? BLIND_UNAVAILABLE
           : dl_iterate_phdr(find_first, NULL) != SHIM_IS_FIRST ? BLIND_NOT_PRELOADED
           : has_line("/proc/self/status", names_debugger)      ? BLIND_DEBUGGER
           : has_line("/proc/self/maps", maps_io_queue)         ? BLIND_ALL_LENT
                                                                : BLIND_LIMIT;
}
