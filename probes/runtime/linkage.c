#include "runtime/linkage.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "arch/machine.h"
#include "arch/page.h"

static const ElfW(Phdr) * segment_of_type(const struct dl_phdr_info *library, ElfW(Word) type) {
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == type)
            return &library->dlpi_phdr[i];
    return NULL;
}

static uintptr_t dynamic_value(const struct dl_phdr_info *library, ElfW(Sxword) tag) {
    const ElfW(Phdr) *segment = segment_of_type(library, PT_DYNAMIC);
    if (!segment)
        return 0;
    for (const ElfW(Dyn) *entry = (const void *)(library->dlpi_addr + segment->p_vaddr); entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// The loader adds the library's base only where the dynamic section is writable.
static const void *dynamic_table(const struct dl_phdr_info *library, ElfW(Sxword) tag) {
    uintptr_t address = dynamic_value(library, tag);
    return (const void *)(address && address < library->dlpi_addr ? address + library->dlpi_addr : address);
}

static bool write_slot(const struct dl_phdr_info *library, void **slot, void *value) {
    const ElfW(Phdr) *sealed = segment_of_type(library, PT_GNU_RELRO);
    uintptr_t page = page_of((uintptr_t)slot);
    uintptr_t start = sealed ? library->dlpi_addr + sealed->p_vaddr : 0, end = sealed ? start + sealed->p_memsz : 0;
    bool read_only = page >= page_of(start) && page < page_of(end);
    if (read_only && mprotect((void *)page, page_bytes(), PROT_READ | PROT_WRITE) != 0)
        return false;
    *slot = value;
    if (read_only)
        mprotect((void *)page, page_bytes(), PROT_READ);
    return true;
}

static bool redirect_in(const struct dl_phdr_info *library, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag,
                        const char *name, void *replacement) {
    const ElfW(Rela) *relocations = dynamic_table(library, table_tag);
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const char *strings = dynamic_table(library, DT_STRTAB);
    size_t count = relocations && symbols && strings ? dynamic_value(library, size_tag) / sizeof *relocations : 0;
    bool redirected = false;
    for (size_t i = 0; i < count; i++)
        if (strcmp(strings + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name, name) == 0)
            redirected |= write_slot(library, (void **)(library->dlpi_addr + relocations[i].r_offset), replacement);
    return redirected;
}

bool imports_redirect(const struct dl_phdr_info *library, const char *name, void *replacement) {
    bool through_plt = redirect_in(library, DT_JMPREL, DT_PLTRELSZ, name, replacement);
    bool through_got = redirect_in(library, DT_RELA, DT_RELASZ, name, replacement);
    return through_plt || through_got;
}

// The relative relocations come first, and bind nothing.
static void replace_in(const struct dl_phdr_info *object, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag, size_t first,
                       void *(*replace)(const void *bound)) {
    const ElfW(Rela) *relocations = dynamic_table(object, table_tag);
    size_t count = relocations ? dynamic_value(object, size_tag) / sizeof *relocations : 0;
    for (size_t i = first; i < count; i++) {
        void **slot = (void **)(object->dlpi_addr + relocations[i].r_offset);
        bool binds = ELF64_R_SYM(relocations[i].r_info) && (uintptr_t)slot % sizeof *slot == 0;
        void *replacement =
            binds && machine_relocates_address(ELF64_R_TYPE(relocations[i].r_info)) ? replace(*slot) : NULL;
        if (replacement)
            write_slot(object, slot, replacement);
    }
}

void imports_replace(const struct dl_phdr_info *object, void *(*replace)(const void *bound)) {
    replace_in(object, DT_JMPREL, DT_PLTRELSZ, 0, replace);
    if (!(dynamic_value(object, DT_FLAGS) & DF_TEXTREL))
        replace_in(object, DT_RELA, DT_RELASZ, dynamic_value(object, DT_RELACOUNT), replace);
}

struct gnu_hash_table {
    uint32_t bucket_count, first_symbol, filter_size, filter_shift;
    ElfW(Addr) filter[]; // then the buckets, then a hash for each symbol, odd for the last of its bucket
};

static ElfW(Sym) * find_of_type(const struct dl_phdr_info *library, const char *name, unsigned type) {
    const struct gnu_hash_table *table = dynamic_table(library, DT_GNU_HASH);
    ElfW(Sym) *symbols = (ElfW(Sym) *)dynamic_table(library, DT_SYMTAB);
    const char *strings = dynamic_table(library, DT_STRTAB);
    if (!table || !table->bucket_count || !symbols || !strings)
        return NULL;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_size);
    const uint32_t *hashes = buckets + table->bucket_count - table->first_symbol;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    for (uint32_t index = buckets[hash % table->bucket_count]; index; index = hashes[index] & 1 ? 0 : index + 1) {
        ElfW(Sym) *symbol = &symbols[index];
        if (ELF64_ST_TYPE(symbol->st_info) == type && symbol->st_shndx != SHN_UNDEF &&
            strcmp(strings + symbol->st_name, name) == 0)
            return symbol;
    }
    return NULL;
}

ElfW(Sym) * exports_find(const struct dl_phdr_info *library, const char *name) {
    return find_of_type(library, name, STT_FUNC);
}

const char *exports_name(const struct dl_phdr_info *library, const ElfW(Sym) * symbol) {
    return (const char *)dynamic_table(library, DT_STRTAB) + symbol->st_name;
}

bool exports_have(const struct dl_phdr_info *library, const char *name) {
    return exports_find(library, name) || find_of_type(library, name, STT_OBJECT);
}

// Code that shares the segment stays executable throughout.
bool exports_set_writable(const struct dl_phdr_info *library, bool writable) {
    uintptr_t symbols = (uintptr_t)dynamic_table(library, DT_SYMTAB);
    for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum;
         segment++) {
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || symbols - start >= segment->p_memsz)
            continue;
        uintptr_t first = page_of(symbols), size = start + segment->p_memsz - first;
        int protection = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) | (writable ? PROT_WRITE : 0);
        return segment->p_flags & PF_W || mprotect((void *)first, size, protection) == 0;
    }
    return false;
}
