#include "arch/entries.h"

    .text
    .balign ENTRY_SIZE
    .globl entry_points
    .hidden entry_points
entry_points:
#ifdef __x86_64__
    .cfi_startproc
    .set number, 0
    .rept ENTRY_COUNT
    endbr64
    mov $number, %eax
    jmp pass_number
    .balign ENTRY_SIZE
    .set number, number + 1
    .endr
pass_number:
    movq %rax, %xmm4
    xor %eax, %eax
    jmp entry_reached
    .cfi_endproc
    .hidden entry_reached
#endif

    .section .note.GNU-stack, "", %progbits
