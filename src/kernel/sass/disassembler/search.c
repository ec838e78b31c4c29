#include "kernel/sass/disassembler/search.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "kernel/sass/disassembler.h"

// Patterns for glob. NVIDIA's wheels have a folder for each CUDA version, such as cu13, or for each component.
#define IN_PACKAGES "{nvidia/*,triton/backends/nvidia}/bin/nvdisasm"
#define IN_PYTHON_PREFIX PYTHON_PACKAGES IN_PACKAGES
#define IN_TOOLKIT "bin/nvdisasm"

static const char *named_path(void) {
    const char *named = getenv(NVDISASM_VARIABLE);
    return named && *named ? named : NULL;
}

// Sets errno if not.
static bool can_be_run(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool disassembler_is_turned_off(void) {
    const char *named = named_path();
    return named && strcmp(named, "none") == 0;
}

char *disassembler_setting_problem(void) {
    const char *named = named_path();
    if (!named || disassembler_is_turned_off() || can_be_run(named))
        return NULL;
    return alloc_format("cannot run %s, which " NVDISASM_VARIABLE " names: %s. Give the path of nvdisasm, or 'none'",
                        named, strerror(errno));
}

static void try_below(struct nvdisasm_search *search, const char *folder, const char *pattern) {
    if (search->found || !folder || !*folder)
        return;
    glob_t matches = paths_matching(folder, pattern);
    for (size_t i = 0; i < matches.gl_pathc && !search->found; i++)
        if (can_be_run(matches.gl_pathv[i]))
            search->found = realpath(matches.gl_pathv[i], NULL);
    globfree(&matches);
}

static void try_folder(struct nvdisasm_search *search, const char *folder) {
    try_below(search, folder, "nvdisasm");
}

static void try_packages(struct nvdisasm_search *search, const char *folder) {
    try_below(search, folder, IN_PACKAGES);
}

static void try_beside_nvcc(struct nvdisasm_search *search, const char *folder) {
    char *link = alloc_format("%s/nvcc", folder), *nvcc = realpath(link, NULL);
    if (nvcc) {
        nvcc[path_basename(nvcc) - nvcc] = '\0';
        try_folder(search, nvcc);
    }
    free(nvcc);
    free(link);
}

// A virtual environment's python is a link, and the packages are where the link is.
static void try_prefix_of_python(struct nvdisasm_search *search, const char *folder) {
    char *python = alloc_format("%s/python", folder), *python3 = alloc_format("%s/python3", folder);
    if (can_be_run(python) || can_be_run(python3))
        try_below(search, folder, "../" IN_PYTHON_PREFIX);
    free(python);
    free(python3);
}

static void try_each(struct nvdisasm_search *search, const char *variable,
                     void (*try)(struct nvdisasm_search *search, const char *folder)) {
    const char *value = getenv(variable);
    char *folders = alloc_string(value ? value : ""), *rest = folders;
    for (const char *folder; !search->found && (folder = strtok_r(rest, ":", &rest));)
        try(search, folder);
    free(folders);
}

static void try_usual_places(struct nvdisasm_search *search) {
    try_each(search, "PATH", try_folder);
    try_below(search, getenv("CUDA_HOME"), IN_TOOLKIT);
    try_below(search, getenv("CUDA_PATH"), IN_TOOLKIT);
    try_below(search, "/usr/local/cuda", IN_TOOLKIT);
    try_each(search, "PATH", try_beside_nvcc);
    try_below(search, getenv("VIRTUAL_ENV"), IN_PYTHON_PREFIX);
    try_below(search, getenv("CONDA_PREFIX"), IN_TOOLKIT);
    try_below(search, getenv("CONDA_PREFIX"), IN_PYTHON_PREFIX);
    char *own_prefix = installation_prefix();
    try_below(search, own_prefix, IN_PYTHON_PREFIX);
    free(own_prefix);
    try_each(search, "PATH", try_prefix_of_python);
    try_each(search, "PYTHONPATH", try_packages);
    try_below(search, getenv("PYTHONUSERBASE"), IN_PYTHON_PREFIX);
    try_below(search, getenv("HOME"), ".local/" IN_PYTHON_PREFIX);
}

void nvdisasm_search_add_neighbour(struct nvdisasm_search *search, const char *path) {
    const char *packages = strstr(path, "/site-packages/");
    if (search->found || (!packages && !(packages = strstr(path, "/dist-packages/"))))
        return;
    int length = (int)(strchr(packages + 1, '/') - path);
    ARRAY_EACH (known, search->package_folders)
        if (strncmp(*known, path, (size_t)length) == 0 && !(*known)[length])
            return;
    ARRAY_PUSH(search->package_folders, alloc_format("%.*s", length, path));
}

const char *nvdisasm_search_result(struct nvdisasm_search *search) {
    if (search->found)
        return search->found;
    const char *named = named_path();
    if (named)
        return search->found = !disassembler_is_turned_off() && can_be_run(named) ? alloc_string(named) : NULL;
    if (!search->began)
        try_usual_places(search);
    search->began = true;
    while (search->package_folders_tried < search->package_folders.count)
        try_packages(search, search->package_folders.items[search->package_folders_tried++]);
    return search->found;
}

void nvdisasm_search_free(struct nvdisasm_search *search) {
    ARRAY_EACH (folder, search->package_folders)
        free(*folder);
    ARRAY_FREE(search->package_folders);
    free(search->found);
}
