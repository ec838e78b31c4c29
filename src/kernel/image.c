// An image is a list of parts, each of which may yield a PTX module. Bare PTX or a bare cubin is a list of one.
#include "kernel/image.h"

#include <string.h>
#include <utlist.h>

#include "kernel/image/cubin.h"
#include "kernel/image/fatbin.h"
#include "kernel/image/module.h"

enum { CACHE_BYTES = 128 << 20, LARGEST_PART = 512 << 20 };

static const char NO_PTX[] = "no PTX in its binary";
static const char DAMAGED[] = "its binary is damaged";
static const char TOO_NEW[] = "its PTX is for another architecture";

struct part {
    struct fatbin_entry entry;
    const char *why_not; // once it is known to yield nothing
    char *text;          // NULL if the index points into the image itself
    struct module_index *index;
    char *cubin;              // unpacked
    size_t memory;            // of those three
    struct part *prev, *next; // in the cache
};

struct code_image {
    const char *bytes;
    size_t size;
    bool listed, damaged;
    ARRAY(struct part) parts;
};

// The loaded parts of all images, least recently used first: one library holds thousands of images.
static struct part *cache;
static size_t cache_memory;

static void part_unload(struct part *part) {
    if (!part->prev)
        return;
    DL_DELETE(cache, part);
    cache_memory -= part->memory;
    if (part->index)
        module_index_free(part->index);
    free(part->text);
    free(part->cubin);
    *part = (struct part){part->entry, .why_not = part->why_not};
}

// It has just been used, and has grown by `added` bytes.
static void part_touch(struct part *part, size_t added) {
    if (part->prev)
        DL_DELETE(cache, part);
    DL_APPEND(cache, part);
    part->memory += added;
    cache_memory += added;
    while (cache_memory > CACHE_BYTES && cache != part)
        part_unload(cache);
}

// NULL if it is damaged or too large.
static const char *part_cubin(struct part *part) {
    if (part->entry.packing == PACKING_NONE)
        return part->entry.payload;
    bool unpacks = !part->cubin && part->entry.unpacked_size <= LARGEST_PART;
    if (unpacks)
        part->cubin = fatbin_unpack(&part->entry);
    if (part->cubin)
        part_touch(part, unpacks ? part->entry.unpacked_size : 0);
    return part->cubin;
}

static const char *part_read(struct part *part) {
    const char *bytes = part->entry.payload;
    size_t size = part->entry.unpacked_size;
    if (part->entry.packing != PACKING_NONE && size > LARGEST_PART)
        return "its module is too large";
    if (part->entry.kind == FATBIN_CUBIN) {
        if (!(bytes = part_cubin(part)))
            return DAMAGED;
        if (!(bytes = part->text = cubin_ptx(bytes, size, &size)))
            return NO_PTX;
    } else if (part->entry.packing != PACKING_NONE && !(bytes = part->text = fatbin_unpack(&part->entry))) {
        return DAMAGED;
    }
    part->index = module_index_build(bytes, strnlen(bytes, size));
    part_touch(part, (part->text ? size : 0) + module_index_memory(part->index));
    return NULL;
}

static bool part_load(struct part *part) {
    if (part->index)
        part_touch(part, 0);
    else if (!part->why_not)
        part->why_not = part_read(part);
    return part->index;
}

// The driver prefers the latest and most specific target. For one target, PTX comes first: it is cheaper to read.
static int compare_preference(const void *left, const void *right) {
    const struct fatbin_entry *a = left, *b = right;
    if (a->architecture != b->architecture)
        return a->architecture > b->architecture ? -1 : 1;
    if (a->reach != b->reach)
        return a->reach > b->reach ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind == FATBIN_PTX ? -1 : 1;
    return (a->payload > b->payload) - (a->payload < b->payload);
}

static void list_parts(struct code_image *image) {
    fatbin_entries entries = {0};
    image->listed = true;
    if (fatbin_recognise(image->bytes, image->size))
        image->damaged = !fatbin_list(image->bytes, image->size, &entries);
    else if (image->size)
        ARRAY_PUSH(entries, (struct fatbin_entry){
                                .kind = cubin_recognise(image->bytes, image->size) ? FATBIN_CUBIN : FATBIN_PTX,
                                .payload = image->bytes,
                                .unpacked_size = image->size,
                            });
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_preference);
    ARRAY_EACH (entry, entries)
        ARRAY_PUSH(image->parts, (struct part){.entry = *entry});
    ARRAY_FREE(entries);
}

struct code_image *code_image_open(const void *bytes, size_t size) {
    return alloc_copy(&(struct code_image){.bytes = bytes, .size = size}, sizeof(struct code_image));
}

void code_image_close(struct code_image *image) {
    if (!image)
        return;
    ARRAY_EACH (part, image->parts)
        part_unload(part);
    ARRAY_FREE(image->parts);
    free(image);
}

static bool same_target(const struct fatbin_entry *a, const struct fatbin_entry *b) {
    return a->architecture == b->architecture && a->reach == b->reach;
}

// The machine code that the device runs, or NULL if the driver compiles PTX for it.
static const struct fatbin_entry *running_code(struct code_image *image, unsigned architecture) {
    ARRAY_EACH (part, image->parts)
        if (part->entry.kind == FATBIN_CUBIN && fatbin_entry_suits(&part->entry, architecture))
            return &part->entry;
    return NULL;
}

static void search_part(struct part *part, const char *name, unsigned architecture, const char *directory,
                        struct kernel_source *source) {
    if (!part_load(part)) {
        if (part->why_not != NO_PTX)
            source->why_not = part->why_not;
    } else if (module_architecture(part->index) > architecture) {
        source->why_not = TOO_NEW;
    } else {
        source->ptx = module_slice(part->index, name, directory);
        source->why_not = source->ptx ? NULL : "its PTX lacks the kernel";
    }
}

struct kernel_source code_image_find_kernel(struct code_image *image, const char *name, unsigned architecture,
                                            const char *directory) {
    if (!image->listed)
        list_parts(image);
    if (image->damaged)
        return (struct kernel_source){.why_not = DAMAGED};
    struct kernel_source source = {.why_not = NO_PTX};
    const struct fatbin_entry *running = running_code(image, architecture);
    for (int other_target = 0; other_target <= 1; other_target++) {
        ARRAY_EACH (part, image->parts) {
            const struct fatbin_entry *entry = &part->entry;
            if (other_target != (running && !same_target(entry, running)))
                continue;
            bool is_bare = entry->payload == image->bytes;
            if (is_bare || (fatbin_entry_suits(entry, architecture) && (entry->kind == FATBIN_PTX || !other_target)))
                search_part(part, name, architecture, directory, &source);
            else if (entry->kind == FATBIN_PTX && source.why_not == NO_PTX)
                source.why_not = TOO_NEW;
            if (source.ptx) {
                source.other_target = other_target;
                return source;
            }
        }
    }
    return source;
}

// A library may hold several cubins for one target, but a device runs none for another.
bool code_image_find_machine_code(struct code_image *image, const char *name, unsigned architecture,
                                  struct machine_code *code) {
    if (!image->listed)
        list_parts(image);
    const struct fatbin_entry *running = running_code(image, architecture);
    ARRAY_EACH (part, image->parts) {
        bool runs = part->entry.payload == image->bytes || (running && same_target(&part->entry, running));
        const char *cubin = runs && !image->damaged && part->entry.kind == FATBIN_CUBIN ? part_cubin(part) : NULL;
        if (cubin && cubin_machine_code(cubin, part->entry.unpacked_size, name, code))
            return true;
    }
    return false;
}
