// The kernels of unit/kernels/twins.cu, which a script may define in any of the forms that a binary can have.
#pragma once

#include <unistd.h>

#include "support/verdict.h"
#include "unit/kernels/built.h"

// A program must get one verdict in all but the last.
enum form { FORM_PTX, FORM_MACHINE_CODE, FORM_OTHER_PTX_TOO, FORM_NEITHER };
enum { TWINS_ARCHITECTURE = 90, TWINS_IMAGE = 1 };

static enum form form;

struct twin {
    const char *name;
    char *ptx;
    void *packed;
    size_t size;
};

static struct {
    struct built ptx, machine_code;
    struct disassembler *disassembler;
    ARRAY(struct twin) known;
} twins;

// A group's set-up and teardown. Listings are cached in the build's folder, so nvdisasm runs once for each kernel.
static inline int twins_open(void **state __attribute__((unused))) {
    char *cache = alloc_format("%s/tests/cache", getenv("BUILD") ? getenv("BUILD") : "build");
    char *here = getcwd(NULL, 0), *absolute = *cache == '/' ? alloc_string(cache) : alloc_format("%s/%s", here, cache);
    setenv("XDG_CACHE_HOME", absolute, true);
    free(absolute);
    free(here);
    free(cache);
    struct disassembler_limits limits = disassembler_usual_limits();
    limits.waiting_seconds = 3600;
    twins.disassembler = disassembler_create_limited(limits);
    twins.ptx = built_open("twins.fatbin");
    twins.machine_code = built_open("twins-sass.fatbin");
    return 0;
}

static inline int twins_close(void **state __attribute__((unused))) {
    analysis_free(&analysis);
    ARRAY_EACH (twin, twins.known) {
        free(twin->ptx);
        free(twin->packed);
    }
    ARRAY_FREE(twins.known);
    built_close(&twins.ptx);
    built_close(&twins.machine_code);
    disassembler_free(twins.disassembler);
    return 0;
}

static inline const struct twin *twin_named(const char *name) {
    ARRAY_EACH (twin, twins.known)
        if (strcmp(twin->name, name) == 0)
            return twin;
    struct twin twin = {name, .ptx = code_image_find_kernel(twins.ptx.image, name, TWINS_ARCHITECTURE, NULL).ptx};
    struct machine_code code = {0};
    assert_non_null(twin.ptx);
    assert_true(code_image_find_machine_code(twins.machine_code.image, name, TWINS_ARCHITECTURE, &code));
    twin.packed = machine_code_pack(&code, &twin.size);
    machine_code_free(&code);
    ARRAY_PUSH(twins.known, twin);
    return &twins.known.items[twins.known.count - 1];
}

// The tests that follow read machine code, or are skipped.
static inline void use_nvdisasm(void) {
    if (!disassembler_is_present(twins.disassembler))
        skip();
    disassembler_in_use = twins.disassembler;
}

static inline void send_machine_code(uint32_t kernel, const void *packed, size_t size) {
    script_send(RECORD_MACHINE_CODE, &(struct machine_code_record){.kernel = kernel, .count = (uint32_t)size}, packed,
                size);
}

// In the present form.
static inline uint32_t new_twin_of(const char *name, uint32_t words) {
    const struct twin *twin = twin_named(name);
    bool has_ptx = form == FORM_PTX || form == FORM_OTHER_PTX_TOO;
    uint32_t kernel = new_kernel_of(name, has_ptx ? twin->ptx : "", words, TWINS_IMAGE,
                                    form == FORM_OTHER_PTX_TOO ? CODE_OTHER_TARGET : 0);
    if (form == FORM_MACHINE_CODE || form == FORM_OTHER_PTX_TOO)
        send_machine_code(kernel, twin->packed, twin->size);
    return kernel;
}

static inline uint32_t new_twin(const char *name) {
    return new_twin_of(name, 2);
}

static inline void launch_twin(uint64_t stream, uint32_t kernel, uint64_t first, uint64_t second, uint32_t flags) {
    launch_with(stream, kernel, (const uint64_t[]){first, second}, 2, flags);
}

#define LAUNCH(stream, name, first, second) AT(launch_twin(stream, new_twin(name), first, second, 0))
#define EACH_FORM for (use_nvdisasm(), form = FORM_PTX; form <= FORM_MACHINE_CODE; form++)
