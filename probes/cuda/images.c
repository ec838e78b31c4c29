// Code images. One that a file backs is sent as its place in that file, for the command to read if it needs to;
// any other is copied now, while it still exists. One of a closed library is flagged, and is good only for its PTX.
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/table.h"
#include "cuda/closed.h"
#include "cuda/kernels.h"
#include "cuda/pointers.h"
#include "runtime/loaded.h"

#define FAT_BINARY_MAGIC 0xba55ed50U
enum { WRAPPER_MAGIC = 0x466243b1, LINKED_WRAPPER_VERSION = 2, COPY_LIMIT = 128 << 20 };

struct fat_wrapper { // as in the toolkit's fatbinary_section.h
    uint32_t magic, version;
    const void *image;
    const void *const *inputs; // of a linked image, which has no PTX of its own
};

enum { REPEAT_BITS = 9 };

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
static _Atomic uint64_t owners_version;
struct image {
    bool closed;
    uint32_t closed_twin;
    const void *in_file; // as it was loaded, if a file backs it
};
static ARRAY(struct image) images; // by id, from 1
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_linked;

static uint32_t add_image(struct image image) {
    pthread_mutex_lock(&lock);
    ARRAY_PUSH(images, image);
    uint32_t id = (uint32_t)images.count;
    pthread_mutex_unlock(&lock);
    return id;
}

static struct image image_of_id(uint32_t id) {
    pthread_mutex_lock(&lock);
    struct image image = images.items[id - 1];
    pthread_mutex_unlock(&lock);
    return image;
}

static uint32_t flags_of(uint32_t id) {
    return image_of_id(id).closed ? IMAGE_CLOSED : 0;
}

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
    bool changes = (owner ? owner->image : 0) != image;
    if (changes && owner) {
        HASH_DEL(owners, owner);
        free(owner);
    }
    if (changes && image) {
        owner = alloc_copy(&(struct owner){.key = key, .image = image}, sizeof *owner);
        TABLE_ADD(owners, key, owner);
    }
    owners_version += changes;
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

static void send_copy(uint32_t id, const void *image, size_t size, uint32_t flags) {
    struct image_record record = {.head.type = RECORD_IMAGE, .id = id, .count = (uint32_t)size, .flags = flags};
    if (size > COPY_LIMIT)
        blind_spot("code image too large to copy");
    else if (size)
        streamsan_emit(&record.head, sizeof record, image, size);
}

// The runtime loads every library's images on behalf of whoever needs one first, so a file outweighs the caller.
static struct image judge_image(const void *image) {
    struct loaded_object object;
    const void *code = has_magic(image, WRAPPER_MAGIC) ? ((const struct fat_wrapper *)image)->image : image;
    bool in_object = streamsan_find_object(code, &object), in_file = in_object && object.read_only;
    return (struct image){.closed = (in_object && closed_file(object.path)) || (!in_file && closed_caller()),
                          .in_file = in_file && streamsan_find_object(image, &object) ? image : NULL};
}

static struct image judge_file(const char *path) {
    return (struct image){.closed = closed_file(path) || closed_caller()};
}

// `text_size` bounds PTX text, which need not end in a zero if its size is given.
static void send_image(uint32_t id, const void *image, size_t text_size, uint32_t flags) {
    struct loaded_object object;
    struct fat_header header;
    bool has_ptx;
    if (has_magic(image, WRAPPER_MAGIC)) {
        const struct fat_wrapper *wrapper = image;
        send_image(id, wrapper->image, SIZE_MAX, flags);
        for (size_t i = 0; wrapper->version == LINKED_WRAPPER_VERSION && wrapper->inputs && wrapper->inputs[i]; i++)
            send_image(id, wrapper->inputs[i], SIZE_MAX, IMAGE_CLOSED);
    } else if (streamsan_find_object(image, &object) && object.read_only) {
        struct image_record record = {{.type = RECORD_IMAGE}, id, 0, object.file_offset, object.build_id,
                                      .flags = flags};
        streamsan_emit(&record.head, sizeof record, object.path, strlen(object.path) + 1);
    } else if (has_magic(image, FAT_BINARY_MAGIC)) {
        memcpy(&header, image, sizeof header);
        send_copy(id, image, header.header_size + header.payload_size, flags);
    } else if (is_cubin(image)) {
        size_t size = cubin_size(image, &has_ptx);
        send_copy(id, image, has_ptx || !(flags & IMAGE_CLOSED) ? size : 0, flags);
    } else {
        send_copy(id, image, text_size == SIZE_MAX ? strlen(image) : strnlen(image, text_size), flags);
    }
}

// Copied too, since programs load temporary files.
static void send_file(uint32_t id, const char *path, uint32_t flags) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    void *bytes =
        fstat(file, &status) ? MAP_FAILED : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return;
    send_copy(id, bytes, (size_t)status.st_size, flags);
    munmap(bytes, (size_t)status.st_size);
}

// A link's output is known by its bytes, since callers copy it before they load it.
static uint64_t cubin_key(const void *cubin) {
    bool has_ptx;
    return hash_bytes(0, cubin, cubin_size(cubin, &has_ptx));
}

static uint32_t image_of_linked(const void *image) {
    return has_linked && is_cubin(image) ? image_of_key(cubin_key(image)) : 0;
}

// The loading calls all start with the result and the image or its file's name.
void load_image(struct api_call *api) {
    const cuModuleLoadData_params *p = api->parameters;
    uint32_t id = image_of_linked(p->image);
    if (!id) {
        id = add_image(judge_image(p->image));
        send_image(id, p->image, SIZE_MAX, flags_of(id));
    }
    assign(HANDLE(*p->module), id);
}

void load_image_file(struct api_call *api) {
    const cuModuleLoad_params *p = api->parameters;
    uint32_t id = add_image(judge_file(p->fname));
    send_file(id, p->fname, flags_of(id));
    assign(HANDLE(*p->module), id);
}

// A module of no library that comes outside a loading call is the driver's own.
bool images_module_is_closed(CUlibrary library) {
    const struct api_call *api = api_in_progress();
    decode_step *step = api ? api->decoder->exit : NULL;
    if (step == load_image_file)
        return judge_file(((const cuModuleLoad_params *)api->parameters)->fname).closed;
    const void *image = step == load_image ? ((const cuModuleLoadData_params *)api->parameters)->image : NULL;
    uint32_t id = image ? image_of_linked(image) : images_find(library);
    return id ? image_of_id(id).closed : image ? judge_image(image).closed : !library || closed_caller();
}

// The image's other kernels are of the same library, so they get the twin too from then on.
uint32_t images_for_kernel(uint32_t id, const char *mangled) {
    if (!id)
        return 0;
    struct image image = image_of_id(id);
    if (image.closed_twin || image.closed || !closed_kernel_name(mangled))
        return image.closed_twin ? image.closed_twin : id;
    uint32_t twin = add_image((struct image){.closed = true});
    if (image.in_file)
        send_image(twin, image.in_file, SIZE_MAX, IMAGE_CLOSED);
    pthread_mutex_lock(&lock);
    images.items[id - 1].closed_twin = twin;
    pthread_mutex_unlock(&lock);
    return twin;
}

// For calls that start with a new handle and the one that it derives from.
void share_image(struct api_call *api) {
    const cuLibraryGetModule_params *p = api->parameters;
    // cuBLAS and cuDNN ask again before each launch.
    static _Atomic uint64_t repeats[1 << REPEAT_BITS];
    uint64_t hash = hash_word(hash_word(hash_word(0, owners_version), HANDLE(p->library)), HANDLE(*p->pMod));
    _Atomic uint64_t *repeat = &repeats[hash >> (64 - REPEAT_BITS)];
    if (*repeat == hash)
        return;
    CUlibrary library;
    uint32_t image = images_find(p->library);
    if (!image && api->decoder->detail && DRIVER_ASK(kernel_library, &library, (CUkernel)p->library))
        image = images_find(library);
    assign(HANDLE(*p->pMod), image);
    *repeat = hash;
}

// On entry, before another thread can be given the handle.
void unload_image(struct api_call *api) {
    pointers_forget_image(images_find(*(void **)api->parameters));
    assign(*(uint64_t *)api->parameters, 0);
    kernels_doubt_handles();
    if (api->decoder->detail)
        enter_implicit_wait(api);
}

// One closed input closes the output.
static uint32_t image_of_link(CUlinkState state, struct image input) {
    uint32_t id = images_find(state);
    if (!id)
        assign(HANDLE(state), id = add_image((struct image){0}));
    pthread_mutex_lock(&lock);
    images.items[id - 1].closed |= input.closed;
    pthread_mutex_unlock(&lock);
    return id;
}

// Inputs are sent as closed, for their PTX alone: the code that runs is the output's, and a later input may close it.
static bool may_hold_ptx(CUjitInputType type) {
    return type == CU_JIT_INPUT_PTX || type == CU_JIT_INPUT_FATBINARY || type == CU_JIT_INPUT_CUBIN;
}

void add_link_data(struct api_call *api) {
    const cuLinkAddData_v2_params *p = api->parameters;
    uint32_t id = image_of_link(p->state, judge_image(p->data));
    if (may_hold_ptx(p->type))
        send_image(id, p->data, p->size, IMAGE_CLOSED);
}

void add_link_file(struct api_call *api) {
    const cuLinkAddFile_v2_params *p = api->parameters;
    uint32_t id = image_of_link(p->state, judge_file(p->path));
    if (may_hold_ptx(p->type))
        send_file(id, p->path, IMAGE_CLOSED);
}

void complete_link(struct api_call *api) {
    const cuLinkComplete_params *p = api->parameters;
    if (!p->cubinOut || !is_cubin(*p->cubinOut))
        return;
    uint32_t id = image_of_link(p->state, (struct image){.closed = closed_caller()});
    if (!image_of_id(id).closed)
        send_image(id, *p->cubinOut, SIZE_MAX, 0);
    assign(cubin_key(*p->cubinOut), id);
    has_linked = true;
}

// The module's and the library's calls are laid out alike. The row's detail is the kind of memory.
void find_variable(struct api_call *api) {
    const cuModuleGetGlobal_v2_params *p = api->parameters;
    CUdeviceptr base;
    size_t size = p->bytes ? *p->bytes : 0;
    if (!p->dptr)
        return;
    if (!size && api->decoder->detail == MEMORY_MANAGED)
        size = DRIVER_ASK(managed_variable, &base, &size, (CUlibrary)p->hmod, p->name) ? size : 0;
    // A range that starts elsewhere is the whole segment's, and would take in other variables.
    if (!size && !(DRIVER_ASK(address_range, &base, &size, *p->dptr) && base == *p->dptr))
        size = 1;
    struct variable_record record = {{.type = RECORD_VARIABLE}, *p->dptr, size, api->call.context, images_find(p->hmod),
                                     api->decoder->detail};
    pointers_note_variable(&record);
    streamsan_emit(&record.head, sizeof record, p->name, strlen(p->name) + 1);
}
