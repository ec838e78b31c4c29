// NVIDIA documents the sections' names. The attributes' numbers are those that nvdisasm prints beside their names.
#include "kernel/image/cubin.h"

#include "base/text.h"
#include "kernel/image/sections.h"

enum { FORMAT_SIZED = 4 };
enum {
    EIATTR_PARAM_CBANK = 0x0a,
    EIATTR_REQNTID = 0x10,
    EIATTR_INDIRECT_BRANCH_TARGETS = 0x34,
    EIATTR_CTA_PER_CLUSTER = 0x3d,
    EIATTR_UNUSED_LOAD_BYTE_OFFSET = 0x44,
    EIATTR_BLOCKS_ARE_CLUSTERS = 0x5b,
};
// From this version of the ABI on, the architecture is in the second byte of the flags, and not in the first.
enum { WIDE_FLAGS_VERSION = 8 };

bool cubin_recognise(const void *bytes, size_t size) {
    return size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

// A linked cubin has one such section for each of its objects, with a suffix to the name.
char *cubin_ptx(const void *bytes, size_t size, size_t *length) {
    struct text text = {0};
    cubin_sections sections = sections_list(bytes, size);
    ARRAY_EACH (section, sections)
        if (starts_with(section->name, ".nv_debug_ptx_txt") && section->size && section->size <= size - text.length)
            text_add_bytes(&text, section->bytes, section->size);
    ARRAY_FREE(sections);
    for (size_t i = 0; i < text.length; i++)
        if (!text.chars[i])
            text.chars[i] = '\n';
    *length = text.length;
    return text.chars;
}

struct extraction {
    cubin_sections sections;
    const struct cubin_section *symbols, *strings;
    struct machine_code *code;
};

static void add_symbol(struct extraction *from, struct code_symbol added, const Elf64_Sym *symbol) {
    struct machine_code *code = from->code;
    const char *name = section_string(from->strings, symbol->st_name);
    added.name = (uint32_t)code->names.count;
    if (code->names.count > MACHINE_CODE_SIZE_MAX / 4)
        return;
    do
        ARRAY_PUSH(code->names, *name);
    while (*name++);
    ARRAY_PUSH(code->symbols, added);
}

static void add_relocations(struct extraction *from, const struct cubin_section *target, bool of_text) {
    ARRAY_EACH (section, from->sections) {
        if (!target || (section->type != SHT_REL && section->type != SHT_RELA) ||
            section->info != (size_t)(target - from->sections.items))
            continue;
        Elf64_Rela entry = {0};
        Elf64_Sym symbol;
        size_t entry_size = section->type == SHT_REL ? sizeof(Elf64_Rel) : sizeof entry;
        for (size_t i = 0; section_item(section, i, &entry, entry_size); i++) {
            if (!section_item(from->symbols, ELF64_R_SYM(entry.r_info), &symbol, sizeof symbol))
                symbol = (Elf64_Sym){0};
            uint64_t addend = (uint64_t)entry.r_addend;
            if (!of_text && section->type == SHT_REL)
                section_item(target, entry.r_offset / sizeof addend, &addend, sizeof addend);
            enum code_symbol_kind kind = of_text                                     ? SYMBOL_RELOCATION
                                         : ELF64_ST_TYPE(symbol.st_info) == STT_FUNC ? SYMBOL_FUNCTION
                                                                                     : SYMBOL_VARIABLE;
            add_symbol(from, (struct code_symbol){kind, (uint32_t)entry.r_offset, .amount = (uint32_t)addend}, &symbol);
        }
    }
}

static void add_constants(struct extraction *from, const struct cubin_section *bank) {
    Elf64_Sym symbol;
    for (size_t i = 0; bank && section_item(from->symbols, i, &symbol, sizeof symbol); i++)
        if (symbol.st_shndx == bank - from->sections.items && symbol.st_size)
            add_symbol(
                from,
                (struct code_symbol){SYMBOL_CONSTANT, (uint32_t)symbol.st_value, .amount = (uint32_t)symbol.st_size},
                &symbol);
}

// For each branch: its place, a word that we do not need, the number of its targets, and those.
static void add_jump_targets(struct machine_code *code, const struct cubin_section *words) {
    uint32_t place, count, target;
    for (size_t at = 0;
         section_item(words, at, &place, sizeof place) && section_item(words, at + 2, &count, sizeof count);)
        for (at += 3; count-- && section_item(words, at, &target, sizeof target); at++)
            ARRAY_PUSH(code->symbols, (struct code_symbol){SYMBOL_JUMP_TARGET, place, target, UINT32_MAX});
}

// For each load: its place and, whatever the attribute's name suggests, the bytes that are used.
static void add_used_bytes(struct machine_code *code, const struct cubin_section *pairs) {
    uint32_t pair[2];
    for (size_t i = 0; section_item(pairs, i, pair, sizeof pair); i++)
        ARRAY_PUSH(code->symbols, (struct code_symbol){SYMBOL_USED_BYTES, pair[0], pair[1], UINT32_MAX});
}

static void add_sizes(struct machine_code *code, enum code_symbol_kind kind, const struct cubin_section *sizes) {
    for (uint32_t axis = 0, size; axis < 3 && section_item(sizes, axis, &size, sizeof size); axis++)
        ARRAY_PUSH(code->symbols, (struct code_symbol){kind, axis, size, UINT32_MAX});
}

static void read_attributes(struct machine_code *code, const struct cubin_section *info) {
    struct {
        uint8_t format, kind;
        uint16_t size;
    } head;
    struct cubin_section block = {0}, cluster = {0};
    bool counts_clusters = false;
    for (size_t at = 0; info && at + sizeof head <= info->size;) {
        memcpy(&head, info->bytes + at, sizeof head);
        at += sizeof head;
        counts_clusters |= head.kind == EIATTR_BLOCKS_ARE_CLUSTERS;
        if (head.format != FORMAT_SIZED)
            continue;
        if (head.size > info->size - at)
            return;
        struct cubin_section value = {.bytes = info->bytes + at, .size = head.size};
        uint16_t offset;
        if (head.kind == EIATTR_PARAM_CBANK && section_item(&value, 2, &offset, sizeof offset))
            code->arguments_at = offset;
        else if (head.kind == EIATTR_INDIRECT_BRANCH_TARGETS)
            add_jump_targets(code, &value);
        else if (head.kind == EIATTR_UNUSED_LOAD_BYTE_OFFSET)
            add_used_bytes(code, &value);
        else if (head.kind == EIATTR_REQNTID || head.kind == EIATTR_CTA_PER_CLUSTER)
            *(head.kind == EIATTR_REQNTID ? &block : &cluster) = value;
        at += head.size;
    }
    if (counts_clusters) {
        add_sizes(code, SYMBOL_BLOCK_SIZE, &block);
        add_sizes(code, SYMBOL_CLUSTER_SIZE, &cluster);
    }
}

// Taking all code of an architecture that has instructions of its own to use them does no harm.
static struct code_target target_of(const void *bytes) {
    Elf64_Ehdr header;
    memcpy(&header, bytes, sizeof header);
    unsigned architecture = header.e_flags >> (header.e_ident[EI_ABIVERSION] >= WIDE_FLAGS_VERSION ? 8 : 0) & 0xff;
    return (struct code_target){architecture, architecture >= 90};
}

#define COPY_SECTION(array, section) \
    ((array).items = alloc_copy((section)->bytes, (array).count = (array).capacity = (section)->size))

static bool extract(struct extraction *from, const char *name) {
    const cubin_sections *sections = &from->sections;
    const struct cubin_section *text = sections_find(sections, ".text.", name);
    const struct cubin_section *literals = sections_find(sections, ".nv.constant2.", name);
    from->symbols = sections_find(sections, ".symtab", "");
    from->strings = sections_find(sections, ".strtab", "");
    if (!text || !text->size || text->size % INSTRUCTION_SIZE || text->size > MACHINE_CODE_SIZE_MAX || !from->symbols ||
        !from->strings)
        return false;
    COPY_SECTION(from->code->text, text);
    if (literals && literals->size && literals->size <= UINT16_MAX + 1)
        COPY_SECTION(from->code->literals, literals);
    read_attributes(from->code, sections_find(sections, ".nv.info.", name));
    add_relocations(from, text, true);
    add_relocations(from, sections_find(sections, ".nv.constant4", ""), false);
    add_constants(from, sections_find(sections, ".nv.constant3", ""));
    return true;
}

bool cubin_machine_code(const void *bytes, size_t size, const char *name, struct machine_code *code) {
    struct extraction from = {sections_list(bytes, size), .code = code};
    if (from.sections.count)
        code->target = target_of(bytes);
    bool found = code_target_is_known(code->target) && extract(&from, name);
    ARRAY_FREE(from.sections);
    return found;
}
