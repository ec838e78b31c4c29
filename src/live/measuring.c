#include "live/measuring.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "live/environment.h"
#include "protocol/digest.h"
#include "protocol/variables.h"

#define LIBRARY_FILE "libsanitizer-public.so"

// Linux takes 128 KiB in one variable. With more names than fit, every kernel is measured.
enum { DIGESTS_MAX = 16000 };

static char *library_in(const char *folder, const char *below) {
    char *candidate = folder && *folder ? alloc_format("%s/%s" LIBRARY_FILE, folder, below) : NULL;
    char *path = candidate ? realpath(candidate, NULL) : NULL;
    free(candidate);
    return path;
}

static char *library_in_list(const char *folders, const char *below) {
    char *path = NULL;
    while (folders && *folders && !path) {
        size_t length = strcspn(folders, ":");
        char *folder = alloc_format("%.*s", (int)length, folders);
        path = library_in(folder, below);
        free(folder);
        folders += length + (folders[length] == ':');
    }
    return path;
}

static char *find_library(void) {
    static const char *const toolkits[] = {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"};
    char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(toolkits) && !path; i++)
        path = library_in(getenv(toolkits[i]), "compute-sanitizer/");
    path = path ? path : library_in_list(getenv("PATH"), "../compute-sanitizer/");
    path = path ? path : library_in_list(getenv("PATH"), "");
    path = path ? path : library_in_list(getenv("LD_LIBRARY_PATH"), "");
    return path ? path : library_in("/usr/local/cuda", "compute-sanitizer/");
}

bool measuring_available(char **state) {
    const char *named = getenv(SANITIZER_VARIABLE);
    bool is_named = named && *named;
    char *probe = environment_probe_path(SANITIZER_PROBE_FILE);
    char *library = is_named ? realpath(named, NULL) : find_library();
    bool has_probe = access(probe, R_OK) == 0;
    if (!has_probe)
        *state = alloc_format("%s is missing: streamsan was built without the Sanitizer API's headers", probe);
    else if (library)
        *state = alloc_string(library);
    else if (is_named)
        *state = alloc_format("%s, which " SANITIZER_VARIABLE " names, does not exist", named);
    else
        *state = alloc_string("no " LIBRARY_FILE " was found: install compute-sanitizer from the CUDA toolkit or "
                              "conda-forge (cuda-sanitizer-api), or name the file in " SANITIZER_VARIABLE);
    bool available = has_probe && library;
    free(probe);
    free(library);
    return available;
}

static void select_kernels(const char *pattern, const char *const *kernels, size_t count) {
    unsetenv(MEASURE_PATTERN_VARIABLE);
    unsetenv(MEASURE_DIGESTS_VARIABLE);
    if (pattern || count > DIGESTS_MAX) {
        setenv(MEASURE_PATTERN_VARIABLE, pattern ? pattern : "*", true);
        return;
    }
    struct text digests = {0};
    for (size_t i = 0; i < count; i++)
        text_add(&digests, "%0*x", NAME_DIGEST_DIGITS, name_digest(kernels[i]));
    setenv(MEASURE_DIGESTS_VARIABLE, digests.chars ? digests.chars : "", true);
    free(digests.chars);
}

char *measuring_prepare(const char *pattern, const char *const *kernels, size_t count) {
    char *state, *problem = NULL;
    if (measuring_available(&state)) {
        char *probe = environment_probe_path(SANITIZER_PROBE_FILE);
        setenv("CUDA_INJECTION64_PATH", probe, true);
        setenv(SANITIZER_VARIABLE, state, true);
        select_kernels(pattern, kernels, count);
        free(probe);
    } else {
        problem = alloc_format("cannot measure kernels: %s", state);
    }
    free(state);
    return problem;
}
