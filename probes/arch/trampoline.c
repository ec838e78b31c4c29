#include "arch/trampoline.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <stddef.h>
#include <string.h>

enum { OPCODE_JUMP = 0xe9, OPCODE_INDIRECT = 0xff, MODRM_PUSH = 0x35, MODRM_JUMP = 0x25 };
enum { JUMP_BUFFER_RSP = 6, POINTER_GUARD_ROTATION = 17 };

// Jumped to in place of the function, with its hook pushed on the stack.
void hooks_entry(void);

static bool has_shadow_stack(void) {
    uint64_t pointer = 0;
    __asm__ volatile("rdsspq %0" : "+r"(pointer)); // does nothing where there is none
    return pointer;
}

const char *trampoline_obstacle(void) {
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
        return "this processor lacks XSAVE";
    if (has_shadow_stack())
        return "the program runs with a shadow stack";
    return NULL;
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

void trampoline_fill(struct trampoline *trampoline, const void *hook, const struct patch *patch, const void *function) {
    const size_t length = sizeof(struct indirect_instruction);
    *trampoline = (struct trampoline){
        .push_hook = {OPCODE_INDIRECT, MODRM_PUSH, (int32_t)(offsetof(struct trampoline, hook) - length)},
        .jump_to_entry = {OPCODE_INDIRECT, MODRM_JUMP, (int32_t)(offsetof(struct trampoline, entry) - 2 * length)},
        .hook = hook,
        .entry = hooks_entry,
    };
    memcpy(trampoline->moved, patch->code, sizeof patch->code);
    for (size_t i = 0; i < patch->fixup_count; i++)
        if (!adjust(trampoline->moved + patch->fixups[i], (intptr_t)function - (intptr_t)trampoline->moved))
            trampoline->entry = NULL;
}

bool trampoline_jump(const struct trampoline *trampoline, const void *function, uint8_t jump[PATCH_JUMP_SIZE]) {
    memcpy(jump, (uint8_t[PATCH_JUMP_SIZE]){OPCODE_JUMP}, PATCH_JUMP_SIZE);
    return trampoline->entry && adjust(jump + 1, (intptr_t)trampoline - ((intptr_t)function + PATCH_JUMP_SIZE));
}

// glibc scrambles the pointers in a jump buffer with a secret of the thread.
uintptr_t jump_buffer_stack_pointer(const struct __jmp_buf_tag *buffer) {
    uintptr_t scrambled = (uintptr_t)buffer->__jmpbuf[JUMP_BUFFER_RSP], guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (scrambled >> POINTER_GUARD_ROTATION | scrambled << (64 - POINTER_GUARD_ROTATION)) ^ guard;
}

#else

const char *trampoline_obstacle(void) {
    return "it works only on x86-64";
}

// After that answer, none of these is reached.
void trampoline_fill(struct trampoline *trampoline, const void *hook, const struct patch *patch, const void *function) {
    (void)trampoline, (void)hook, (void)patch, (void)function;
}

bool trampoline_jump(const struct trampoline *trampoline, const void *function, uint8_t jump[PATCH_JUMP_SIZE]) {
    (void)trampoline, (void)function, (void)jump;
    return false;
}

uintptr_t jump_buffer_stack_pointer(const struct __jmp_buf_tag *buffer) {
    (void)buffer;
    return 0;
}

void hooks_return(void) {}
void hooks_plain_return(void) {}

#endif
