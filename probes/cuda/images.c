// Code images. One that a file backs is sent as its place in that file, for the command to read if it needs to;
// any other is copied now, while it still exists.
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/table.h"
#include "cuda/kernels.h"
#include "runtime/loaded.h"

#define FAT_BINARY_MAGIC 0xba55ed50U
enum { WRAPPER_MAGIC = 0x466243b1, LINKED_WRAPPER_VERSION = 2, COPY_LIMIT = 128 << 20 };

struct fat_wrapper { // as in the toolkit's fatbinary_section.h
    uint32_t magic, version;
    const void *image;
    const void *const *inputs; // of a linked image, which has no PTX of its own
};

struct fat_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t payload_size;
};

// From a module, library, kernel or link state, or the hash of a link's output, to its image.
static struct owner {
    uint64_t key;
    uint32_t image;
    UT_hash_handle hh;
} * owners;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint image_count;
static atomic_bool has_linked;

static uint32_t image_of_key(uint64_t key) {
    pthread_mutex_lock(&lock);
    struct owner *owner = TABLE_FIND(owners, key);
    uint32_t image = owner ? owner->image : 0;
    pthread_mutex_unlock(&lock);
    return image;
}

uint32_t images_find(const void *owner) {
    return image_of_key(HANDLE(owner));
}

static void assign(uint64_t key, uint32_t image) {
    pthread_mutex_lock(&lock);
    struct owner *owner = TABLE_FIND(owners, key);
    if (owner)
        HASH_DEL(owners, owner);
    free(owner);
    if (image) {
        owner = alloc_copy(&(struct owner){.key = key, .image = image}, sizeof *owner);
        TABLE_ADD(owners, key, owner);
    }
    pthread_mutex_unlock(&lock);
}

// Compared a byte at a time, since PTX text may end anywhere.
static bool has_magic(const void *image, uint32_t magic) {
    return strncmp(image, (const char *)&magic, sizeof magic) == 0;
}

static bool is_cubin(const void *image) {
    return strncmp(image, ELFMAG, SELFMAG) == 0 && ((const char *)image)[EI_CLASS] == ELFCLASS64;
}

static Elf64_Shdr cubin_section(const char *cubin, const Elf64_Ehdr *header, size_t index) {
    Elf64_Shdr section;
    memcpy(&section, cubin + header->e_shoff + index * header->e_shentsize, sizeof section);
    return section;
}

// The driver has just accepted the cubin, so its headers can be trusted.
static size_t cubin_size(const char *cubin, bool *has_ptx) {
    static const char ptx_section[] = ".nv_debug_ptx_txt";
    Elf64_Ehdr header;
    memcpy(&header, cubin, sizeof header);
    size_t size = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    size_t segments_end = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    *has_ptx = false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section = cubin_section(cubin, &header, i);
        if ((section.sh_type == SHT_PROGBITS || section.sh_type == SHT_STRTAB) &&
            section.sh_offset + section.sh_size > size)
            size = section.sh_offset + section.sh_size;
        if (i == header.e_shstrndx)
            *has_ptx = memmem(cubin + section.sh_offset, section.sh_size, ptx_section, sizeof ptx_section - 1);
    }
    return size > segments_end ? size : segments_end;
}

static void send_copy(uint32_t id, const void *image, size_t size) {
    struct image_record record = {.head.type = RECORD_IMAGE, .id = id, .count = (uint32_t)size};
    if (size > COPY_LIMIT)
        blind_spot("code image too large to copy");
    else if (size)
        streamsan_emit(&record.head, sizeof record, image, size);
}

// `text_size` bounds PTX text, which need not end in a zero if its size is given.
static void send_image(uint32_t id, const void *image, size_t text_size) {
    struct loaded_object object;
    struct fat_header header;
    bool has_ptx;
    if (has_magic(image, WRAPPER_MAGIC)) {
        const struct fat_wrapper *wrapper = image;
        send_image(id, wrapper->image, SIZE_MAX);
        for (size_t i = 0; wrapper->version == LINKED_WRAPPER_VERSION && wrapper->inputs && wrapper->inputs[i]; i++)
            send_image(id, wrapper->inputs[i], SIZE_MAX);
    } else if (streamsan_find_object(image, &object) && object.read_only) {
        struct image_record record = {{.type = RECORD_IMAGE}, id, 0, object.file_offset, .build_id = object.build_id};
        streamsan_emit(&record.head, sizeof record, object.path, strlen(object.path) + 1);
    } else if (has_magic(image, FAT_BINARY_MAGIC)) {
        memcpy(&header, image, sizeof header);
        send_copy(id, image, header.header_size + header.payload_size);
    } else if (is_cubin(image)) {
        size_t size = cubin_size(image, &has_ptx);
        send_copy(id, image, has_ptx ? size : 0);
    } else {
        send_copy(id, image, text_size == SIZE_MAX ? strlen(image) : strnlen(image, text_size));
    }
}

// Copied too, since programs load temporary files.
static void send_file(uint32_t id, const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    void *bytes =
        fstat(file, &status) ? MAP_FAILED : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return;
    send_copy(id, bytes, (size_t)status.st_size);
    munmap(bytes, (size_t)status.st_size);
}

// A link's output is known by its bytes, since callers copy it before they load it.
static uint64_t cubin_key(const void *cubin) {
    bool has_ptx;
    return hash_bytes(0, cubin, cubin_size(cubin, &has_ptx));
}

// The loading calls all start with the result and the image or its file's name.
void load_image(struct api_call *api) {
    const cuModuleLoadData_params *p = api->parameters;
    uint32_t id = has_linked && is_cubin(p->image) ? image_of_key(cubin_key(p->image)) : 0;
    if (!id)
        send_image(id = ++image_count, p->image, SIZE_MAX);
    assign(HANDLE(*p->module), id);
}

void load_image_file(struct api_call *api) {
    const cuModuleLoad_params *p = api->parameters;
    uint32_t id = ++image_count;
    send_file(id, p->fname);
    assign(HANDLE(*p->module), id);
}

// For calls that start with a new handle and the one that it derives from.
void share_image(struct api_call *api) {
    const cuLibraryGetModule_params *p = api->parameters;
    CUlibrary library;
    uint32_t image = images_find(p->library);
    if (!image && api->decoder->detail && DRIVER_ASK(kernel_library, &library, (CUkernel)p->library))
        image = images_find(library);
    assign(HANDLE(*p->pMod), image);
}

// On entry, before another thread can be given the handle.
void unload_image(struct api_call *api) {
    assign(*(uint64_t *)api->parameters, 0);
    kernels_doubt_handles();
    if (api->decoder->detail)
        enter_implicit_wait(api);
}

static uint32_t image_of_link(CUlinkState state) {
    uint32_t id = images_find(state);
    if (!id)
        assign(HANDLE(state), id = ++image_count);
    return id;
}

static bool may_hold_ptx(CUjitInputType type) {
    return type == CU_JIT_INPUT_PTX || type == CU_JIT_INPUT_FATBINARY || type == CU_JIT_INPUT_CUBIN;
}

void add_link_data(struct api_call *api) {
    const cuLinkAddData_v2_params *p = api->parameters;
    if (may_hold_ptx(p->type))
        send_image(image_of_link(p->state), p->data, p->size);
}

void add_link_file(struct api_call *api) {
    const cuLinkAddFile_v2_params *p = api->parameters;
    if (may_hold_ptx(p->type))
        send_file(image_of_link(p->state), p->path);
}

void complete_link(struct api_call *api) {
    const cuLinkComplete_params *p = api->parameters;
    if (!p->cubinOut || !is_cubin(*p->cubinOut))
        return;
    assign(cubin_key(*p->cubinOut), images_find(p->state));
    has_linked = true;
}

// The module's and the library's calls are laid out alike. The row's detail is the kind of memory.
void find_variable(struct api_call *api) {
    const cuModuleGetGlobal_v2_params *p = api->parameters;
    CUdeviceptr base;
    size_t size = p->bytes ? *p->bytes : 0;
    if (!p->dptr)
        return;
    // A range that starts elsewhere is the whole segment's, and would take in other variables.
    if (!size && !(DRIVER_ASK(address_range, &base, &size, *p->dptr) && base == *p->dptr))
        size = 1;
    struct variable_record record = {{.type = RECORD_VARIABLE}, *p->dptr, size, api->call.context, images_find(p->hmod),
                                     api->decoder->detail};
    streamsan_emit(&record.head, sizeof record, p->name, strlen(p->name) + 1);
}
