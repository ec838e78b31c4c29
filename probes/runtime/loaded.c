#include "runtime/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"

struct search {
    uintptr_t address;
    struct loaded_object *object;
};

static size_t aligned(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static void read_build_id(const struct dl_phdr_info *info, const ElfW(Phdr) * segment, struct build_id *id) {
    const char *notes = (const char *)(info->dlpi_addr + segment->p_vaddr);
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t description = aligned(at + sizeof *note + note->n_namesz, alignment);
        at = aligned(description + note->n_descsz, alignment);
        if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= BUILD_ID_MAX && at <= segment->p_memsz) {
            id->size = note->n_descsz;
            memcpy(id->bytes, notes + description, note->n_descsz);
        }
    }
}

static void read_path(const char *name, char *path) {
    size_t length = 0;
    if (!name[0]) {
        ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - 1);
        path[size > 0 ? size : 0] = '\0';
        return;
    }
    if (name[0] != '/' && getcwd(path, PATH_MAX - 1)) {
        length = strlen(path);
        path[length++] = '/';
    }
    size_t size = strnlen(name, PATH_MAX - 1 - length);
    memcpy(path + length, name, size);
    path[length + size] = '\0';
}

static int describe_if_holder(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    struct search *search = data;
    struct loaded_object *object = search->object;
    const ElfW(Phdr) *segments = info->dlpi_phdr, *holder = NULL;
    uintptr_t relative = search->address - info->dlpi_addr;
    for (size_t i = 0; i < info->dlpi_phnum; i++)
        if (segments[i].p_type == PT_LOAD && relative - segments[i].p_vaddr < segments[i].p_memsz)
            holder = &segments[i];
    if (!holder)
        return 0;

    object->bias = info->dlpi_addr;
    object->start = UINT64_MAX;
    object->end = 0;
    object->build_id = (struct build_id){0};
    object->read_only = !(holder->p_flags & PF_W) && relative - holder->p_vaddr < holder->p_filesz;
    object->file_offset = relative - holder->p_vaddr + holder->p_offset;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        uint64_t start = info->dlpi_addr + segments[i].p_vaddr, end = start + segments[i].p_memsz;
        if (segments[i].p_type == PT_NOTE)
            read_build_id(info, &segments[i], &object->build_id);
        if (segments[i].p_type == PT_LOAD) {
            object->start = start < object->start ? start : object->start;
            object->end = end > object->end ? end : object->end;
        }
    }
    read_path(info->dlpi_name, object->path);
    return 1;
}

bool streamsan_find_object(const void *address, struct loaded_object *object) {
    struct search search = {(uintptr_t)address, object};
    return dl_iterate_phdr(describe_if_holder, &search);
}

static int read_unload_count(struct dl_phdr_info *info, size_t size, void *count) {
    (void)size;
    *(uint64_t *)count = info->dlpi_subs;
    return 1;
}

uint64_t loaded_generation(void) {
    uint64_t count = 0;
    dl_iterate_phdr(read_unload_count, &count);
    return count;
}

void *loaded_open_sibling(const char *name) {
    static const char anchor;
    struct loaded_object shim;
    char *slash = streamsan_find_object(&anchor, &shim) ? strrchr(shim.path, '/') : NULL;
    if (!slash)
        return NULL;
    snprintf(slash + 1, (size_t)(shim.path + PATH_MAX - slash - 1), "%s", name);
    return dlopen(shim.path, RTLD_NOW | RTLD_LOCAL);
}

struct names {
    char **items;
    size_t count, capacity;
};

static int add_name(struct dl_phdr_info *info, size_t size, void *list) {
    (void)size;
    struct names *names = list;
    if (info->dlpi_name[0])
        ARRAY_PUSH(*names, alloc_string(info->dlpi_name));
    return 0;
}

bool loaded_is_ours(const void *address) {
    static const char anchor;
    Dl_info theirs, ours;
    return dladdr(address, &theirs) && dladdr(&anchor, &ours) && theirs.dli_fbase == ours.dli_fbase;
}

// The library that has it is held open from then on, so that the address stays good.
static void *find_in_private_libraries(const char *name) {
    struct names names = {0};
    void *found = NULL;
    dl_iterate_phdr(add_name, &names);
    ARRAY_EACH (path, names) {
        void *library = found ? NULL : dlopen(*path, RTLD_LAZY | RTLD_NOLOAD);
        void *symbol = library ? dlsym(library, name) : NULL;
        if (symbol && !loaded_is_ours(symbol))
            found = symbol;
        else if (library)
            dlclose(library);
        free(*path);
    }
    ARRAY_FREE(names);
    return found;
}

void *loaded_find_original(const char *name) {
    int saved_errno = errno;
    void *found = dlsym(RTLD_NEXT, name);
    if (!found)
        found = find_in_private_libraries(name);
    dlerror(); // our failed lookups are not the target's
    errno = saved_errno;
    return found;
}
