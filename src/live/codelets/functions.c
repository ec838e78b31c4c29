#include "live/codelets/functions.h"

#include <gelf.h>
#include <stdio.h>
#include <string.h>

#include "live/codelets/launchers.h"
#include "live/codelets/names.h"
#include "live/codelets/prologue.h"

struct search {
    Elf *elf;
    uint64_t entry_point;
    const struct patterns *patterns;
    struct launcher *launchers;
    ARRAY(uint64_t) starts;
    patch_list patches;
};

static void each_symbol(struct search *search, void (*visit)(struct search *, const GElf_Sym *, const char *)) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(search->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
            const char *name = elf_strptr(search->elf, header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx != SHN_UNDEF)
                visit(search, &symbol, name);
        }
    }
}

static void survey(struct search *search, const GElf_Sym *symbol, const char *name) {
    ARRAY_PUSH(search->starts, symbol->st_value);
    launchers_note(&search->launchers, name);
}

static bool is_wanted(const struct search *search, const struct function_names *names) {
    bool wanted = false;
    for (size_t i = 0; i < search->patterns->count; i++)
        if (function_names_match(names, search->patterns->texts[i]) && !launchers_include(search->launchers, names))
            wanted = search->patterns->matched[i] = true;
    return wanted;
}

// A function that is shorter than a jump may borrow the padding before the next one.
static size_t room_of(const struct search *search, const GElf_Sym *symbol, size_t rest_of_section) {
    if (symbol->st_size >= PATCH_JUMP_SIZE)
        return symbol->st_size;
    size_t room = rest_of_section;
    ARRAY_EACH (start, search->starts)
        if (*start > symbol->st_value && *start - symbol->st_value < room)
            room = *start - symbol->st_value;
    return room > symbol->st_size ? room : symbol->st_size;
}

static void plan(struct search *search, const GElf_Sym *symbol, const char *name) {
    struct patch patch = {.address = symbol->st_value, .refusal = "its code is not in the file"};
    snprintf(patch.name, sizeof patch.name, "%s", name);
    Elf_Scn *section = elf_getscn(search->elf, symbol->st_shndx);
    Elf_Data *code = section ? elf_rawdata(section, NULL) : NULL;
    GElf_Shdr header;
    if (code && code->d_buf && gelf_getshdr(section, &header)) {
        uint64_t offset = symbol->st_value - header.sh_addr;
        if (offset < code->d_size && symbol->st_size <= code->d_size - offset)
            prologue_move(&patch, (uint8_t *)code->d_buf + offset, symbol->st_size,
                          room_of(search, symbol, code->d_size - offset));
    }
    ARRAY_PUSH(search->patches, patch);
}

static void plan_if_wanted(struct search *search, const GElf_Sym *symbol, const char *name) {
    struct function_names names;
    if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size)
        return;
    // Nothing calls the entry point, so it has no return address.
    if (symbol->st_value == search->entry_point || !function_names_init(&names, name))
        return;
    if (is_wanted(search, &names))
        plan(search, symbol, names.qualified);
    function_names_free(&names);
}

static int by_address_then_name(const void *left, const void *right) {
    const struct patch *a = left, *b = right;
    return a->address != b->address ? (a->address > b->address ? 1 : -1) : strcmp(a->name, b->name);
}

// A function may have aliases, and be in both symbol tables.
static void drop_repeats(patch_list *patches) {
    size_t kept = 0;
    if (patches->count)
        qsort(patches->items, patches->count, sizeof *patches->items, by_address_then_name);
    ARRAY_EACH (patch, *patches)
        if (kept == 0 || patches->items[kept - 1].address != patch->address)
            patches->items[kept++] = *patch;
    patches->count = kept;
}

patch_list functions_plan(int file, const struct patterns *patterns) {
    elf_version(EV_CURRENT);
    struct search search = {.elf = elf_begin(file, ELF_C_READ_MMAP, NULL), .patterns = patterns};
    GElf_Ehdr header;
    if (search.elf && gelf_getehdr(search.elf, &header) && prologue_can_decode(header.e_machine)) {
        search.entry_point = header.e_entry;
        each_symbol(&search, survey);
        each_symbol(&search, plan_if_wanted);
        drop_repeats(&search.patches);
    }
    launchers_free(search.launchers);
    ARRAY_FREE(search.starts);
    elf_end(search.elf);
    return search.patches;
}
