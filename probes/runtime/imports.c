#include "runtime/imports.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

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
