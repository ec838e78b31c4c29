#include "codelets/detour.h"

#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codelets/codelet.h"
#include "codelets/hooks.h"

enum { OPCODE_JUMP = 0xe9, OPCODE_INDIRECT = 0xff, MODRM_PUSH = 0x35, MODRM_JUMP = 0x25 };
enum { SEARCH_STEP = 1 << 20, SEARCH_REACH = 1 << 30 };

struct __attribute__((packed)) indirect_instruction {
    uint8_t opcode, modrm;
    int32_t distance;
};

// Where a function's jump lands. It must lie within 2 GiB of the function and of what the moved code refers to.
struct stub {
    struct indirect_instruction push_hook, jump_to_entry;
    struct hook *hook_address;
    void (*entry_address)(void);
    uint8_t moved[PATCH_CODE_MAX];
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
    for (uintptr_t away = SEARCH_STEP; !mapping && away < SEARCH_REACH && away < address; away += SEARCH_STEP)
        mapping = map_at(address - away, size);
    for (uintptr_t away = SEARCH_REACH; !mapping && away > 0; away -= SEARCH_STEP)
        mapping = map_at(address + away, size);
    return mapping;
}

// Adds to the 32-bit distance in `field`, if the sum fits.
static bool adjust(uint8_t *field, intptr_t change) {
    int32_t distance;
    memcpy(&distance, field, sizeof distance);
    if (__builtin_add_overflow(distance, change, &distance))
        return false;
    memcpy(field, &distance, sizeof distance);
    return true;
}

static bool fill_stub(struct stub *stub, enum patch_request purpose, const struct patch *patch, uint8_t *function) {
    *stub = (struct stub){
        .push_hook = {OPCODE_INDIRECT, MODRM_PUSH, offsetof(struct stub, hook_address) - sizeof stub->push_hook},
        .jump_to_entry = {OPCODE_INDIRECT, MODRM_JUMP,
                          offsetof(struct stub, entry_address) - 2 * sizeof stub->push_hook},
        .hook_address = &stub->hook,
        .entry_address = hooks_entry,
        .hook = {.purpose = purpose, .function = function, .resume = stub->moved},
    };
    memcpy(stub->hook.name, patch->name, sizeof patch->name);
    memcpy(stub->moved, patch->code, sizeof patch->code);
    for (size_t i = 0; i < patch->fixup_count; i++)
        if (!adjust(stub->moved + patch->fixups[i], (intptr_t)function - (intptr_t)stub->moved))
            return false;
    return true;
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
    uintptr_t page = (uintptr_t)function & -(uintptr_t)getpagesize();
    size_t size = (uintptr_t)function + PATCH_JUMP_SIZE - page;
    if (mprotect((void *)page, size, protection | PROT_WRITE) != 0)
        return false;
    memcpy(function, jump, PATCH_JUMP_SIZE);
    mprotect((void *)page, size, protection);
    return true;
}

static const char *divert(const struct dl_phdr_info *object, const struct patch *patch, const struct stub *stub) {
    uint8_t *function = (uint8_t *)(object->dlpi_addr + patch->address), jump[PATCH_JUMP_SIZE] = {OPCODE_JUMP};
    int protection = code_protection(object, function);
    if (patch->refusal[0])
        return patch->refusal;
    if (!protection || memcmp(function, patch->original, PATCH_JUMP_SIZE) != 0)
        return "its code differs from the file, as it does under a breakpoint";
    if (!stub || !stub->entry_address || !adjust(jump + 1, (intptr_t)stub - (intptr_t)(function + PATCH_JUMP_SIZE)))
        return "there is no room for new code near it";
    return overwrite(function, jump, protection) ? NULL : "the system forbids changing its code";
}

static struct stub *make_stubs(const struct dl_phdr_info *object, enum patch_request purpose,
                               const struct patch *patches, size_t count) {
    struct stub *stubs = map_near(object->dlpi_addr + patches[0].address, count * sizeof *stubs);
    if (!stubs)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!fill_stub(&stubs[i], purpose, &patches[i], (uint8_t *)(object->dlpi_addr + patches[i].address)))
            stubs[i].entry_address = NULL;
    if (mprotect(stubs, count * sizeof *stubs, PROT_READ | PROT_EXEC) == 0)
        return stubs;
    munmap(stubs, count * sizeof *stubs);
    return NULL;
}

struct detour_mark detour_apply(const struct dl_phdr_info *object, enum patch_request purpose,
                                const struct patch *patches, size_t count) {
    const struct stub *stubs = count ? make_stubs(object, purpose, patches, count) : NULL;
    struct detour_mark mark = {0};
    for (size_t i = 0; i < count; i++) {
        const char *refusal = divert(object, &patches[i], stubs ? &stubs[i] : NULL);
        if (refusal)
            codelet_blind_spot("--codelet cannot follow %s: %s", patches[i].name, refusal);
        else
            mark.function = (const void *)(object->dlpi_addr + patches[i].address);
    }
    if (mark.function)
        memcpy(mark.jump, mark.function, sizeof mark.jump);
    return mark;
}

bool detour_was_lost(const struct dl_phdr_info *object, const struct detour_mark *mark) {
    return mark->function &&
           (!code_protection(object, mark->function) || memcmp(mark->function, mark->jump, sizeof mark->jump) != 0);
}
