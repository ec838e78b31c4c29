// The machine code that leads a function's entry and return through a hook. It exists for x86-64 alone.
//
// A hooked function runs on its caller's stack, untouched but for the return address, so it may take any arguments.
// It returns to hooks_return, with the anchor register pointing at a struct true_return. Every function preserves that
// register, and hooks_return's unwind table reads through it, so stack traces, debuggers and exceptions all find their
// way to the caller.
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <unwind.h>

#include "protocol/patch.h"

enum { TRAMPOLINE_REACH = 1 << 30 }; // how far it may lie from its function

// The stack as trampoline_x86_64.S leaves it. The anchor is rbx.
struct registers {
    void *anchor, *r11, *r10, *r9, *r8, *first_argument, *rsi, *rdx, *rcx, *rax, *rbp;
    void *link; // in: the hook or the true_return; out: where to go on
    void *return_address;
};

struct true_return {
    void *address, *anchor;
};

struct __attribute__((packed)) indirect_instruction {
    uint8_t opcode, modrm;
    int32_t distance;
};

// Where a function's jump lands.
struct trampoline {
    struct indirect_instruction push_hook, jump_to_entry;
    const void *hook;
    void (*entry)(void);           // NULL if the trampoline cannot be used
    uint8_t moved[PATCH_CODE_MAX]; // runs the function without passing through the hook
};

// Returns NULL, or why this process cannot have trampolines.
const char *trampoline_obstacle(void);
void trampoline_fill(struct trampoline *trampoline, const void *hook, const struct patch *patch, const void *function);
// The bytes that send `function` to its trampoline. Returns false if that, or what the moved code uses, is too far off.
bool trampoline_jump(const struct trampoline *trampoline, const void *function, uint8_t jump[PATCH_JUMP_SIZE]);
// The stack pointer that a long jump will restore.
uintptr_t jump_buffer_stack_pointer(const struct __jmp_buf_tag *buffer);

// Places to go to, not functions to call.
void hooks_return(void);
void hooks_plain_return(void);

// The machine code calls these, which its user defines. The last is hooks_return's personality routine.
void hooks_entered(struct registers *registers);
void hooks_returned(struct registers *registers);
_Unwind_Reason_Code hooks_personality(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                      struct _Unwind_Exception *exception, struct _Unwind_Context *context);
