#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/lines.h"

// The next test of a suite is likely to load the same libraries.
enum { IDLE_TRIMS_MAX = 8 };

struct mapped_elf {
    void *bytes;
    size_t size;
    Elf *elf;
};

struct symbol {
    uint64_t start, size;
    const char *name;
};

struct binary {
    char *path;
    struct build_id build_id;
    struct stat status; // when it was opened
    unsigned users, idle_trims;
    struct mapped_elf file, debug_file;
    bool indexed;
    ARRAY(struct symbol) symbols; // sorted by start
    struct lines *lines;
    struct binary *next;
};

static void unmap_elf(struct mapped_elf *mapped) {
    elf_end(mapped->elf);
    if (mapped->bytes)
        munmap(mapped->bytes, mapped->size);
    *mapped = (struct mapped_elf){0};
}

static bool has_build_id(Elf *elf, const struct build_id *wanted) {
    const void *bytes;
    return !wanted->size || (dwelf_elf_gnu_build_id(elf, &bytes) == (ssize_t)wanted->size &&
                             memcmp(bytes, wanted->bytes, wanted->size) == 0);
}

// Private and writable, since libelf unpacks compressed sections in place.
static struct mapped_elf map_elf(const char *path, const struct build_id *build_id) {
    struct mapped_elf mapped = {0};
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return mapped;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file, 0);
        if (bytes != MAP_FAILED)
            mapped = (struct mapped_elf){bytes, (size_t)status.st_size, elf_memory(bytes, (size_t)status.st_size)};
    }
    close(file);
    if (!mapped.elf || !has_build_id(mapped.elf, build_id))
        unmap_elf(&mapped);
    return mapped;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

// Without a build id, only the file's status shows that it was rebuilt.
struct binary *binary_open(struct binary **all, const char *path, const struct build_id *build_id) {
    struct stat status = {0};
    bool exists = stat(path, &status) == 0;
    for (struct binary *binary = *all; binary; binary = binary->next) {
        if (strcmp(binary->path, path) == 0 && memcmp(&binary->build_id, build_id, sizeof *build_id) == 0 &&
            (build_id->size || !exists || is_same_file(&binary->status, &status))) {
            binary->users++;
            return binary;
        }
    }
    elf_version(EV_CURRENT);
    struct binary *binary = NEW(struct binary);
    *binary = (struct binary){alloc_string(path), .status = status, .users = 1, .next = *all};
    if (build_id->size <= BUILD_ID_MAX)
        binary->build_id = *build_id;
    binary->file = map_elf(path, &binary->build_id);
    return *all = binary;
}

void binary_release(struct binary *binary) {
    binary->users--;
    binary->idle_trims = 0;
}

static void free_first(struct binary **list) {
    struct binary *binary = *list;
    *list = binary->next;
    lines_close(binary->lines);
    unmap_elf(&binary->file);
    unmap_elf(&binary->debug_file);
    ARRAY_FREE(binary->symbols);
    free(binary->path);
    free(binary);
}

void binaries_trim(struct binary **all) {
    while (*all) {
        if (!(*all)->users && ++(*all)->idle_trims > IDLE_TRIMS_MAX)
            free_first(all);
        else
            all = &(*all)->next;
    }
}

void binaries_free(struct binary **all) {
    while (*all)
        free_first(all);
}

const char *binary_path(const struct binary *binary) {
    return binary->path;
}

const unsigned char *binary_bytes(const struct binary *binary, size_t *size) {
    *size = binary->file.size;
    return binary->file.bytes;
}

// The places where gdb looks, on this machine only.
static void find_debug_file(struct binary *binary) {
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &checksum);
    int folder = (int)(path_basename(binary->path) - binary->path);
    struct text places[3] = {0};
    text_add(&places[0], "/usr/lib/debug/.build-id/");
    for (size_t i = 0; i < binary->build_id.size; i++)
        text_add(&places[0], i == 1 ? "/%02x" : "%02x", binary->build_id.bytes[i]);
    text_add(&places[0], ".debug");
    if (link) {
        text_add(&places[1], "%.*s%s", folder, binary->path, link);
        text_add(&places[2], "%.*s.debug/%s", folder, binary->path, link);
    }
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (places[i].chars && !binary->debug_file.elf)
            binary->debug_file = map_elf(places[i].chars, &binary->build_id);
        free(places[i].chars);
    }
}

static void read_symbols(struct binary *binary, Elf *elf, GElf_Word table_type) {
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        Elf_Data *data =
            gelf_getshdr(section, &header) && header.sh_type == table_type ? elf_getdata(section, NULL) : NULL;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            bool is_code = GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && symbol.st_size;
            const char *name = is_code ? elf_strptr(elf, header.sh_link, symbol.st_name) : NULL;
            if (name && *name)
                ARRAY_PUSH(binary->symbols, (struct symbol){symbol.st_value, symbol.st_size, name});
        }
    }
}

// Of several names for one address, the one with the fewest leading underscores comes last, and is the one found.
static int compare_symbols(const void *left, const void *right) {
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    size_t a_hidden = strspn(a->name, "_"), b_hidden = strspn(b->name, "_");
    return a_hidden != b_hidden ? (a_hidden > b_hidden ? -1 : 1) : strcmp(b->name, a->name);
}

static void index_binary(struct binary *binary) {
    binary->indexed = true;
    if (!binary->file.elf)
        return;
    binary->lines = lines_open(binary->file.elf);
    if (!binary->lines)
        find_debug_file(binary);
    if (binary->debug_file.elf)
        binary->lines = lines_open(binary->debug_file.elf);
    read_symbols(binary, binary->file.elf, SHT_SYMTAB);
    if (!binary->symbols.count)
        read_symbols(binary, binary->debug_file.elf, SHT_SYMTAB);
    if (!binary->symbols.count)
        read_symbols(binary, binary->file.elf, SHT_DYNSYM);
    if (binary->symbols.count)
        qsort(binary->symbols.items, binary->symbols.count, sizeof(struct symbol), compare_symbols);
}

static const struct symbol *symbol_at(const struct binary *binary, uint64_t address) {
    size_t low = 0, high = binary->symbols.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (binary->symbols.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = low ? &binary->symbols.items[low - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}

void binary_locate(struct binary *binary, uint64_t address, location_list *locations) {
    if (!binary->indexed)
        index_binary(binary);
    size_t first = locations->count;
    if (binary->lines)
        lines_locate(binary->lines, address, locations);
    if (locations->count == first)
        ARRAY_PUSH(*locations, (struct location){0});
    struct location *outermost = &locations->items[locations->count - 1];
    const struct symbol *symbol = symbol_at(binary, address);
    outermost->offset = symbol ? address - symbol->start : address;
    // DWARF gives no mangled name for a function with internal linkage, and the symbol has its scope.
    if (symbol &&
        (!outermost->function || (!starts_with(outermost->function, "_Z") && starts_with(symbol->name, "_Z"))))
        outermost->function = symbol->name;
}
