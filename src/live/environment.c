#include "live/environment.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "base/text.h"
#include "protocol/cupti_library.h"
#include "protocol/job_launchers.h"
#include "protocol/variables.h"

static void cut_last_name(char *path) {
    char *slash = strrchr(path, '/');
    *(slash ? slash : path) = '\0';
}

char *environment_probe_path(const char *file) {
    char *prefix = installation_prefix(), *path = alloc_format("%s/lib/streamsan/%s", prefix, file);
    free(prefix);
    return path;
}

const char *environment_rival(void) {
    const char *injected = getenv(INJECTION_VARIABLE);
    return injected && *injected && !starts_with(path_basename(injected), "libstreamsan-") ? INJECTION_VARIABLE : NULL;
}

bool environment_has_driver(void) {
    return dlopen("libcuda.so.1", RTLD_LAZY);
}

bool environment_is_rank(void) {
    return launcher_of_environment();
}

static void append_to_variable(const char *name, const char *value) {
    const char *old = getenv(name);
    char *joined = old && *old ? alloc_format("%s:%s", old, value) : alloc_string(value);
    setenv(name, joined, true);
    free(joined);
}

static void add_toolkit(const char *root) {
    static const char *const folders[] = {"extras/CUPTI/lib64", "lib64", "lib"};
    for (size_t i = 0; root && *root && i < COUNT_OF(folders); i++) {
        char *folder = alloc_format("%s/%s", root, folders[i]);
        if (access(folder, X_OK) == 0)
            append_to_variable(CUPTI_PATH_VARIABLE, folder);
        free(folder);
    }
}

static void add_toolkit_of_nvcc(void) {
    for (const char *path = getenv("PATH"); path && *path;) {
        size_t length = strcspn(path, ":");
        char *candidate = alloc_format("%.*s/nvcc", (int)length, path), *nvcc = realpath(candidate, NULL);
        free(candidate);
        if (nvcc) {
            cut_last_name(nvcc);
            cut_last_name(nvcc);
            add_toolkit(nvcc);
            free(nvcc);
            return;
        }
        path += length + (path[length] == ':');
    }
}

// NVIDIA's wheels have a folder for each CUDA version, such as cu13, or for each component.
static void add_wheels(const char *prefix) {
    if (!prefix || !*prefix)
        return;
    glob_t folders = paths_matching(prefix, PYTHON_PACKAGES "nvidia/{cu[0-9]*,cuda_cupti}/lib");
    for (size_t i = 0; i < folders.gl_pathc; i++)
        append_to_variable(CUPTI_PATH_VARIABLE, folders.gl_pathv[i]);
    globfree(&folders);
}

void environment_list_cupti_folders(void) {
    if (getenv(CUPTI_PATH_VARIABLE))
        return;
    add_toolkit(getenv("CUDA_HOME"));
    add_toolkit(getenv("CUDA_PATH"));
    add_toolkit_of_nvcc();
    add_toolkit("/usr/local/cuda");
    char *own_prefix = installation_prefix();
    add_wheels(getenv("VIRTUAL_ENV"));
    add_wheels(getenv("CONDA_PREFIX"));
    add_wheels(own_prefix);
    free(own_prefix);
}

// The user's own preloads stay in front. LD_PRELOAD splits at spaces, so such a folder goes in the search path.
static void preload(char *shim) {
    bool spaced = strchr(shim, ' ');
    append_to_variable("LD_PRELOAD", spaced ? SHIM_FILE : shim);
    if (spaced) {
        cut_last_name(shim);
        append_to_variable("LD_LIBRARY_PATH", shim);
    }
    // The shim makes this ASan's default too, but a program may have defaults of its own.
    append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

char *environment_prepare(bool host_guard) {
    char *shim = environment_probe_path(SHIM_FILE), *probe = environment_probe_path(CUPTI_PROBE_FILE), *problem = NULL;
    if (environment_rival()) {
        problem = alloc_format("another tool is already injected through %s (%s), and CUDA takes only one: "
                               "run streamsan without it",
                               INJECTION_VARIABLE, getenv(INJECTION_VARIABLE));
    } else if (access(shim, R_OK) != 0 || access(probe, R_OK) != 0) {
        problem = alloc_format("%s is missing: a streamsan built without a CUDA toolkit can analyse traces, "
                               "but not run programs",
                               access(shim, R_OK) ? shim : probe);
    } else if (strchr(shim, ':')) {
        problem = alloc_format("cannot preload %s: move streamsan to a folder without a colon in its path", shim);
    } else {
        setenv(INJECTION_VARIABLE, probe, true);
        setenv(NVTX_INJECTION_VARIABLE, shim, false); // NVTX takes one tool too, and ours can do without it
        if (!host_guard)
            setenv(HOST_GUARD_VARIABLE, "0", true);
        environment_list_cupti_folders();
        preload(shim);
    }
    free(shim);
    free(probe);
    return problem;
}
