// The kernels of a shared library for one architecture, by name.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/key_map.h"
#include "base/text.h"
#include "kernel/image.h"
#include "kernel/image/fatbin.h"
#include "kernel/image/sections.h"

struct library {
    unsigned architecture;
    struct key_map images; // by the hash of a kernel's name
};

static inline void library_add_image(struct library *library, const char *bytes, size_t size) {
    fatbin_entries entries = {0};
    struct code_image *image = fatbin_list(bytes, size, &entries) ? code_image_open(bytes, size) : NULL;
    ARRAY_EACH (entry, entries) {
        if (!image || entry->kind != FATBIN_CUBIN || !fatbin_entry_suits(entry, library->architecture))
            continue;
        char *unpacked = entry->packing == PACKING_NONE ? NULL : fatbin_unpack(entry);
        cubin_sections sections =
            sections_list(unpacked ? unpacked : entry->payload, unpacked ? entry->unpacked_size : entry->size);
        ARRAY_EACH (section, sections)
            if (starts_with(section->name, ".text."))
                *key_map_place(&library->images, hash_string(0, section->name + strlen(".text."))) = image;
        ARRAY_FREE(sections);
        free(unpacked);
    }
    ARRAY_FREE(entries);
}

// What it maps and opens lasts as long as the program.
static inline bool library_open(struct library *library, const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY);
    size_t size = file >= 0 && fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    const char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    for (size_t at = 0; bytes != MAP_FAILED && at < size; at += sizeof(uint64_t))
        if (fatbin_recognise(bytes + at, size - at))
            library_add_image(library, bytes + at, size - at);
    return library->images.count;
}

static inline bool library_find(const struct library *library, const char *kernel, struct machine_code *code) {
    struct code_image *image = key_map_find(&library->images, hash_string(0, kernel));
    return image && code_image_find_machine_code(image, kernel, library->architecture, code);
}
