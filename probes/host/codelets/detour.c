#include "host/codelets/detour.h"

#include <string.h>
#include <sys/mman.h>

#include "arch/page.h"
#include "arch/trampoline.h"
#include "host/codelets/codelet.h"
#include "host/codelets/hooks.h"

enum { SEARCH_STEP = 1 << 20 };

struct stub {
    struct trampoline trampoline;
    struct hook hook;
};

static void *map_at(uintptr_t address, size_t size) {
    void *mapping =
        mmap((void *)address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (mapping == (void *)address)
        return mapping;
    if (mapping != MAP_FAILED) // an old kernel takes the address as a hint
        munmap(mapping, size);
    return NULL;
}

// Below comes first, since the heap grows up from the end of the program.
static void *map_near(uintptr_t address, size_t size) {
    void *mapping = NULL;
    address &= -(uintptr_t)SEARCH_STEP;
    for (uintptr_t away = SEARCH_STEP; !mapping && away < TRAMPOLINE_REACH && away < address; away += SEARCH_STEP)
        mapping = map_at(address - away, size);
    for (uintptr_t away = TRAMPOLINE_REACH; !mapping && away > 0; away -= SEARCH_STEP)
        mapping = map_at(address + away, size);
    return mapping;
}

static void fill_stub(struct stub *stub, enum patch_request purpose, const struct patch *patch, void *function) {
    stub->hook = (struct hook){.purpose = purpose, .function = function, .resume = stub->trampoline.moved};
    memcpy(stub->hook.name, patch->name, sizeof patch->name);
    trampoline_fill(&stub->trampoline, &stub->hook, patch, function);
}

// The protection of the code at `function`, or 0 if the object has none there.
static int code_protection(const struct dl_phdr_info *object, const void *function) {
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t offset = (uintptr_t)function - object->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && offset < segment->p_memsz &&
            segment->p_memsz - offset >= PATCH_JUMP_SIZE)
            return PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0);
    }
    return 0;
}

// The page stays executable throughout, for the sake of other threads and of the C library's own code.
static bool overwrite(uint8_t *function, const uint8_t *jump, int protection) {
    uintptr_t page = page_of((uintptr_t)function);
    size_t size = (uintptr_t)function + PATCH_JUMP_SIZE - page;
    if (mprotect((void *)page, size, protection | PROT_WRITE) != 0)
        return false;
    memcpy(function, jump, PATCH_JUMP_SIZE);
    mprotect((void *)page, size, protection);
    return true;
}

static const char *divert(const struct dl_phdr_info *object, const struct patch *patch, const struct stub *stub) {
    uint8_t *function = (uint8_t *)(object->dlpi_addr + patch->address), jump[PATCH_JUMP_SIZE];
    int protection = code_protection(object, function);
    if (patch->refusal[0])
        return patch->refusal;
    if (!protection || memcmp(function, patch->original, PATCH_JUMP_SIZE) != 0)
        return "its code differs from the file, as it does under a breakpoint";
    if (!stub || !trampoline_jump(&stub->trampoline, function, jump))
        return "there is no room for new code near it";
    return overwrite(function, jump, protection) ? NULL : "the system forbids changing its code";
}

static struct stub *make_stubs(const struct dl_phdr_info *object, enum patch_request purpose,
                               const struct patch *patches, size_t count) {
    struct stub *stubs = map_near(object->dlpi_addr + patches[0].address, count * sizeof *stubs);
    if (!stubs)
        return NULL;
    for (size_t i = 0; i < count; i++)
        fill_stub(&stubs[i], purpose, &patches[i], (void *)(object->dlpi_addr + patches[i].address));
    if (mprotect(stubs, count * sizeof *stubs, PROT_READ | PROT_EXEC) == 0)
        return stubs;
    munmap(stubs, count * sizeof *stubs);
    return NULL;
}

struct detour_sample detour_apply(const struct dl_phdr_info *object, enum patch_request purpose,
                                  const struct patch *patches, size_t count) {
    const struct stub *stubs = count ? make_stubs(object, purpose, patches, count) : NULL;
    struct detour_sample sample = {0};
    for (size_t i = 0; i < count; i++) {
        const char *refusal = divert(object, &patches[i], stubs ? &stubs[i] : NULL);
        if (refusal)
            codelet_blind_spot("--codelet cannot follow %s: %s", patches[i].name, refusal);
        else
            sample.function = (const void *)(object->dlpi_addr + patches[i].address);
    }
    if (sample.function)
        memcpy(sample.jump, sample.function, sizeof sample.jump);
    return sample;
}

bool detour_was_lost(const struct dl_phdr_info *object, const struct detour_sample *sample) {
    return sample->function && (!code_protection(object, sample->function) ||
                                memcmp(sample->function, sample->jump, sizeof sample->jump) != 0);
}
