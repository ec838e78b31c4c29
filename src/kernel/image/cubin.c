#include "kernel/image/cubin.h"

#include <libelf.h>
#include <string.h>

#include "base/text.h"

bool cubin_recognise(const void *bytes, size_t size) {
    return size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0;
}

// libelf reads headers in place and believes their counts, so it gets only images whose table is sound.
static bool has_sound_table(const void *bytes, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    return header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_shnum &&
           header.e_shoff <= size && header.e_shnum <= (size - header.e_shoff) / sizeof(Elf64_Shdr);
}

// A linked cubin has one such section for each of its objects, with a suffix to the name.
static void add_sections(Elf *elf, const char *bytes, size_t size, struct text *text) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const void *stored = elf64_getshdr(section);
        Elf64_Shdr header;
        if (!stored)
            return;
        memcpy(&header, stored, sizeof header); // the image need not be aligned
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (name && starts_with(name, ".nv_debug_ptx_txt") && header.sh_offset <= size &&
            header.sh_size <= size - header.sh_offset && header.sh_size <= size - text->length)
            text_add_bytes(text, bytes + header.sh_offset, header.sh_size);
    }
}

char *cubin_ptx(const void *bytes, size_t size, size_t *length) {
    struct text text = {0};
    if (!has_sound_table(bytes, size))
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes, size);
    if (elf)
        add_sections(elf, bytes, size, &text);
    elf_end(elf);
    for (size_t i = 0; i < text.length; i++)
        if (!text.chars[i])
            text.chars[i] = '\n';
    *length = text.length;
    return text.chars;
}
