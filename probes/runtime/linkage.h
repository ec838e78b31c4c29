// Redirects the calls between loaded objects, through the tables that the loader links them with. No code is read or
// changed. The objects must be relocated.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

// Returns whether the library imports `name`, and now calls `replacement` instead. No one else's calls change.
bool imports_redirect(const struct dl_phdr_info *library, const char *name, void *replacement);
// Replaces each import that is bound by now with what `replace` returns for it, unless that is NULL.
void imports_replace(const struct dl_phdr_info *object, void *(*replace)(const void *bound));

// The function that the library defines under this name, or NULL.
ElfW(Sym) * exports_find(const struct dl_phdr_info *library, const char *name);
const char *exports_name(const struct dl_phdr_info *library, const ElfW(Sym) * symbol);
// Whether it defines a function or a variable of this name.
bool exports_have(const struct dl_phdr_info *library, const char *name);
static inline void *exports_address(const struct dl_phdr_info *library, const ElfW(Sym) * symbol) {
    return symbol ? (void *)(library->dlpi_addr + symbol->st_value) : NULL;
}
// Opens the library's symbols for exports_redirect, or closes them again. Returns false if the system forbids it.
bool exports_set_writable(const struct dl_phdr_info *library, bool writable);
// From now on the loader answers with `replacement`, to dlsym as well.
static inline void exports_redirect(const struct dl_phdr_info *library, ElfW(Sym) * symbol, const void *replacement) {
    symbol->st_value = (ElfW(Addr))replacement - library->dlpi_addr;
}
