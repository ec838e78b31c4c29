#include "protocol/cupti_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "protocol/variables.h"

enum { NEWEST_MAJOR = 14, OLDEST_MAJOR = 12 };

static void *open_in(const char *folder, size_t length, int major, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%slibcupti.so.%d", (int)length, folder, length ? "/" : "", major);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
}

static int find_runtime_folder(struct dl_phdr_info *info, size_t size, void *folder) {
    (void)size;
    const char *name = path_basename(info->dlpi_name);
    if (!starts_with(name, "libcudart.so") || name == info->dlpi_name)
        return 0;
    snprintf(folder, PATH_MAX, "%.*s", (int)(name - info->dlpi_name - 1), info->dlpi_name);
    return 1;
}

// Python wheels and toolkits keep CUPTI near the runtime, and that copy suits whatever else the target loads.
static void *open_near_runtime(int major) {
    static const char *const places[] = {"", "/../../cuda_cupti/lib", "/../extras/CUPTI/lib64"};
    char folder[PATH_MAX], place[2 * PATH_MAX];
    void *library = NULL;
    if (!dl_iterate_phdr(find_runtime_folder, folder))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !library; i++)
        library = open_in(place, (size_t)snprintf(place, sizeof place, "%s%s", folder, places[i]), major, 0);
    return library;
}

static void *open_in_list(const char *folders, int major) {
    void *library = NULL;
    while (folders && *folders && !library) {
        size_t length = strcspn(folders, ":");
        library = length ? open_in(folders, length, major, 0) : NULL;
        folders += length + (folders[length] == ':');
    }
    return library;
}

// As in 13020; or 0.
static int driver_version(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    int (*get_version)(int *) = driver ? (int (*)(int *))dlsym(driver, "cuDriverGetVersion") : NULL;
    int version = 0;
    return get_version && get_version(&version) == 0 ? version : 0;
}

// A CUPTI works with drivers of its own major version and later ones.
static int driver_major(void) {
    int version = driver_version();
    return version ? version / 1000 : NEWEST_MAJOR;
}

uint32_t cupti_version(void *library) {
    int (*get_version)(uint32_t *) = (int (*)(uint32_t *))dlsym(library, "cuptiGetVersion");
    uint32_t version;
    return get_version && get_version(&version) == 0 ? version : UINT32_MAX;
}

bool cupti_is_older_than_driver(void *library) {
    return cupti_version(library) / 10000 <= OLDEST_MAJOR && driver_major() > OLDEST_MAJOR;
}

// Shared or linked in, a runtime holds the names of all the driver's functions that it knows.
static bool holds_name(const struct dl_phdr_info *info, const char *function) {
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            memmem((const void *)(info->dlpi_addr + segment->p_vaddr), segment->p_filesz, function,
                   strlen(function) + 1))
            return true;
    return false;
}

static int holds_runtime_13(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *name = path_basename(info->dlpi_name);
    if (starts_with(name, "libcuda.so") || starts_with(name, "libnvidia-") || starts_with(name, "libcudadebugger") ||
        starts_with(name, "libcupti.") || starts_with(name, "libstreamsan-"))
        return 0;
    return holds_name(info, "cuDeviceGetHostAtomicCapabilities");
}

// Only the executable and the shared runtime are read, as this is asked on many healthy machines.
static int runtime_knows(struct dl_phdr_info *info, size_t size, void *function) {
    (void)size;
    return (!*info->dlpi_name || starts_with(path_basename(info->dlpi_name), "libcudart.so")) &&
           holds_name(info, function);
}

bool cupti_lacks_calls_of_runtime(void *library) {
    // The releases that added calls which queue work, and one of those.
    static const struct {
        int major, minor;
        const char *function;
    } additions[] = {{13, 2, "cuMemcpyWithAttributesAsync"}, {13, 3, "cuStreamBeginRecaptureToGraph"}};
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        int major = additions[i].major, minor = additions[i].minor;
        if (cupti_version(library) < (uint32_t)(major * 10000 + minor * 100) &&
            driver_version() >= major * 1000 + minor * 10 &&
            dl_iterate_phdr(runtime_knows, (void *)additions[i].function))
            return true;
    }
    return false;
}

static int has_name(struct dl_phdr_info *info, size_t size, void *name) {
    (void)size;
    return starts_with(path_basename(info->dlpi_name), name);
}

// A shared runtime of CUDA 12 spares the search, which would read all of a framework's libraries.
bool cupti_is_older_than_program(void *library) {
    return cupti_is_older_than_driver(library) &&
           (dl_iterate_phdr(has_name, (void *)"libcudart.so.13") ||
            (!dl_iterate_phdr(has_name, (void *)"libcudart.so.12") && dl_iterate_phdr(holds_runtime_13, NULL)));
}

void *cupti_library_open(void) {
    const char *named = getenv(CUPTI_VARIABLE);
    if (named && *named)
        return dlopen(named, RTLD_NOW | RTLD_LOCAL);
    void *library = NULL;
    int newest = driver_major();
    for (int major = newest; major >= OLDEST_MAJOR && !library; major--)
        library = open_in("", 0, major, RTLD_NOLOAD);
    if (library && cupti_is_older_than_program(library))
        library = NULL;
    for (int major = newest; major >= OLDEST_MAJOR && !library; major--) {
        library = open_near_runtime(major);
        library = library ? library : open_in("", 0, major, 0);
        library = library ? library : open_in_list(getenv(CUPTI_PATH_VARIABLE), major);
    }
    dlerror();
    return library;
}
