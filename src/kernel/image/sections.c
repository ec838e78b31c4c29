#include "kernel/image/sections.h"

#include <libelf.h>

// libelf reads headers in place and believes their counts, so it gets only images whose table is sound.
static bool has_sound_table(const void *bytes, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    return header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_shnum &&
           header.e_shoff <= size && header.e_shnum <= (size - header.e_shoff) / sizeof(Elf64_Shdr);
}

static struct cubin_section describe(Elf *elf, size_t index, const char *bytes, size_t size, uint32_t *name) {
    const void *stored = elf64_getshdr(elf_getscn(elf, index));
    Elf64_Shdr header = {0};
    if (stored)
        memcpy(&header, stored, sizeof header); // the image need not be aligned
    bool in_file =
        header.sh_type != SHT_NOBITS && header.sh_offset <= size && header.sh_size <= size - header.sh_offset;
    *name = header.sh_name;
    return (struct cubin_section){"",
                                  in_file ? bytes + header.sh_offset : bytes,
                                  in_file ? header.sh_size : 0,
                                  header.sh_type,
                                  header.sh_link,
                                  header.sh_info};
}

cubin_sections sections_list(const void *bytes, size_t size) {
    cubin_sections sections = {0};
    if (!has_sound_table(bytes, size))
        return sections;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes, size);
    size_t names_index, count;
    uint32_t name;
    if (elf && elf_getshdrstrndx(elf, &names_index) == 0 && elf_getshdrnum(elf, &count) == 0) {
        struct cubin_section names = describe(elf, names_index, bytes, size, &name);
        for (size_t i = 0; i < count; i++) {
            struct cubin_section section = describe(elf, i, bytes, size, &name);
            section.name = section_string(&names, name);
            ARRAY_PUSH(sections, section);
        }
    }
    elf_end(elf);
    return sections;
}

const struct cubin_section *sections_find(const cubin_sections *sections, const char *prefix, const char *rest) {
    size_t length = strlen(prefix);
    ARRAY_EACH (section, *sections)
        if (strncmp(section->name, prefix, length) == 0 && strcmp(section->name + length, rest) == 0)
            return section;
    return NULL;
}

const char *section_string(const struct cubin_section *strings, size_t offset) {
    bool whole = offset < strings->size && memchr(strings->bytes + offset, '\0', strings->size - offset);
    return whole ? strings->bytes + offset : "";
}

bool section_item(const struct cubin_section *section, size_t index, void *item, size_t item_size) {
    if (index >= section->size / item_size)
        return false;
    memcpy(item, section->bytes + index * item_size, item_size);
    return true;
}
