// What the guard and the libraries' hooks need from the processor. They work on x86-64; elsewhere they stay off.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __x86_64__
enum { MACHINE_FRAME_POINTER = 6 }; // as DWARF numbers it
enum { MACHINE_SUPPORTED = 1, TRAP_FLAG = 0x100, FAULT_WAS_WRITE = 2 };
// Of the C library: how far its string functions may load past their operand, and the size of memmove's code.
enum { MACHINE_READ_AHEAD_BYTES = 256, MACHINE_MEMMOVE_BYTES = 1792 };

static inline uintptr_t machine_pc(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

// Sandboxes may leave this out, and then every access looks like a read.
static inline bool machine_fault_was_write(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_WRITE;
}

static inline bool machine_is_stepping(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_EFL] & TRAP_FLAG;
}

static inline void machine_set_stepping(ucontext_t *context, bool on) {
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = on ? *flags | TRAP_FLAG : *flags & ~(greg_t)TRAP_FLAG;
}

// A lock prefix, or an exchange, which needs none.
static inline bool machine_is_atomic(uintptr_t pc) {
    const unsigned char *code = (const unsigned char *)pc;
    while (*code == 0x66 || *code == 0x67 || *code == 0xf2 || *code == 0xf3 || (*code & 0xf0) == 0x40)
        code++;
    return *code == 0xf0 || *code == 0x86 || *code == 0x87;
}

static inline void machine_pause(void) {
    __builtin_ia32_pause();
}

// The compiler's own needs a newer target, though older processors just pass over the instruction.
static inline void machine_prefetch_to_write(const void *address) {
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
}

// Past the C library and any hook on it. Returns minus the error's number if it fails.
static inline long machine_system_call(long number, const uintptr_t words[6]) {
    register uintptr_t fourth __asm__("r10") = words[3], fifth __asm__("r8") = words[4], sixth __asm__("r9") = words[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

// Whether a relocation of this type leaves a symbol's address in a whole word.
static inline bool machine_relocates_address(uint64_t type) {
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}
#else
enum { MACHINE_SUPPORTED = 0, MACHINE_READ_AHEAD_BYTES = 1, MACHINE_MEMMOVE_BYTES = 0, MACHINE_FRAME_POINTER = 0 };
#define machine_pc(context) ((void)(context), (uintptr_t)0)
#define machine_fault_was_write(context) ((void)(context), false)
#define machine_is_stepping(context) ((void)(context), false)
#define machine_set_stepping(context, on) ((void)(context), (void)(on))
#define machine_is_atomic(pc) ((void)(pc), false)
#define machine_pause() ((void)0)
#define machine_prefetch_to_write(address) __builtin_prefetch(address, 1)
#define machine_relocates_address(type) ((void)(type), false)
#define machine_system_call(number, ...) \
    syscall(number, (__VA_ARGS__)[0], (__VA_ARGS__)[1], (__VA_ARGS__)[2], (__VA_ARGS__)[3])
#endif

#define SYSTEM_CALL(name, ...) machine_system_call(SYS_##name, (const uintptr_t[6]){__VA_ARGS__})
