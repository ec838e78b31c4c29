#include "unit/kernels/built.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "kernel/sass/disassembler.h"

struct built built_open(const char *name) {
    const char *build = getenv("BUILD");
    char *path = alloc_format("%s/tests/kernels/%s", build ? build : "build", name), chunk[4096];
    FILE *file = fopen(path, "rb");
    if (!file)
        fail_msg("cannot open %s", path);
    struct text bytes = {0};
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, file));)
        text_add_bytes(&bytes, chunk, size);
    fclose(file);
    free(path);
    struct built built = {.bytes = alloc_resize(bytes.chars, bytes.length), .size = bytes.length};
    built.image = code_image_open(built.bytes, built.size);
    return built;
}

void built_close(struct built *built) {
    code_image_close(built->image);
    free(built->bytes);
}

struct kernel_summary *built_analyse(const struct built *built, const char *kernel) {
    struct kernel_source source = code_image_find_kernel(built->image, kernel, 90, NULL);
    struct kernel_summary *summary =
        source.ptx ? kernel_analyse(source.ptx, strlen(source.ptx), kernel, &source.why_not) : NULL;
    free(source.ptx);
    if (!summary)
        fail_msg("%s: %s", kernel, source.why_not);
    return summary;
}

static struct disassembler *disassembler;

static void free_disassembler(void) {
    disassembler_free(disassembler);
}

bool built_has_nvdisasm(void) {
    if (!disassembler && !disassembler_is_turned_off()) {
        struct disassembler_limits limits = disassembler_usual_limits();
        limits.waiting_seconds = 3600;
        disassembler = disassembler_create_limited(limits);
        atexit(free_disassembler);
    }
    return disassembler && disassembler_is_present(disassembler);
}

bool built_has_code(const struct built *built, const char *kernel, unsigned architecture) {
    struct machine_code code = {0};
    bool found = code_image_find_machine_code(built->image, kernel, architecture, &code);
    machine_code_free(&code);
    return found;
}

void built_expect(const struct built *built, const char *kernel, unsigned architecture) {
    struct machine_code code = {0};
    size_t size;
    if (!code_image_find_machine_code(built->image, kernel, architecture, &code))
        return;
    void *packed = machine_code_pack(&code, &size);
    disassembler_expect(disassembler, packed, size);
    free(packed);
    machine_code_free(&code);
}

struct sass_kernel *built_emulated(const struct built *built, const char *kernel, unsigned architecture) {
    struct machine_code code = {0};
    const char *why_not = "it is not in the image";
    char *listing = code_image_find_machine_code(built->image, kernel, architecture, &code)
                        ? disassembler_listing(disassembler, &code, &why_not)
                        : NULL;
    if (listing && getenv("SHOW_LISTINGS"))
        printf("%s, sm_%u:\n%s", kernel, architecture, listing);
    struct sass_kernel *emulated = listing ? sass_kernel_create(&code, listing, &why_not) : NULL;
    machine_code_free(&code);
    free(listing);
    if (!emulated)
        fail_msg("%s for sm_%u: %s", kernel, architecture, why_not);
    return emulated;
}

bool built_emulate(struct sass_kernel *kernel, const struct kernel_launch *shape, struct region memory,
                   struct kernel_footprint *footprint) {
    ARRAY(struct sass_pointer) pointers = {0};
    int64_t budget = INT64_MAX;
    for (uint32_t offset = 0; offset + sizeof(uint64_t) <= shape->arguments_size; offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, shape->arguments + offset, sizeof word);
        if (word - memory.start < memory.width)
            ARRAY_PUSH(pointers, (struct sass_pointer){offset, .argument = (int)(offset / sizeof word)});
    }
    assert_true(
        sass_evaluate(kernel, &(struct sass_launch){*shape, pointers.items, pointers.count}, &budget, footprint));
    ARRAY_FREE(pointers);
    return budget == INT64_MAX;
}

const struct kernel_access *access_through(const struct kernel_footprint *footprint, int argument) {
    ARRAY_EACH (access, footprint->accesses)
        if (access->argument == argument)
            return access;
    fail_msg("no access through argument %d", argument);
    abort();
}

bool is_opaque(const struct kernel_footprint *footprint, uint32_t offset) {
    ARRAY_EACH (opaque, footprint->opaque_arguments)
        if (*opaque == offset)
            return true;
    return false;
}

char *footprint_text(const struct kernel_footprint *footprint) {
    static const char *const MODES[] = {"read", "write", "atomic"}, *const EXTENTS[] = {"", "?", "~"};
    const uint64_t spacing = FAKE_POINTER(1) - FAKE_POINTER(0);
    struct text text = {0};
    ARRAY_EACH (access, footprint->accesses) {
        const struct region *region = &access->region;
        uint64_t pointer = (region->start - FAKE_POINTER(0) + spacing / 2) / spacing;
        text_add(&text, "%s%s%s ", text.length ? "; " : "", MODES[access->mode], EXTENTS[access->extent]);
        if (access->variable)
            text_add(&text, "%s+%" PRIu64, access->variable, region->start);
        else
            text_add(&text, "p%" PRIu64 "%+" PRId64, pointer, (int64_t)(region->start - FAKE_POINTER(pointer)));
        if (access->extent != EXTENT_OPEN)
            text_add(&text, ":%" PRIu64, region->width);
        for (size_t i = 0; i < REGION_STEPS && region->steps[i].count; i++)
            text_add(&text, " %" PRIu64 "*%" PRIu64, region->steps[i].count, region->steps[i].stride);
    }
    ARRAY_EACH (use, footprint->descriptors)
        text_add(&text, "%s%s? %s at %" PRIu32, text.length ? "; " : "", MODES[use->mode],
                 (const char *[]){"map", "texture", "surface"}[use->kind], use->offset);
    if (footprint->unknown)
        text_add(&text, "%sunknown: %s", text.length ? "; " : "", footprint->unknown);
    return text_take(&text);
}
