// The two ends of a hook; trampoline.h has the design.
#ifdef __x86_64__

#define VECTOR_STATE 0xe7 /* x87, SSE, AVX and AVX-512 */
#define VECTOR_STATE_SIZE 2688
#define XSAVE_HEADER 512
#define SAVED_REGISTERS 10

#define DW_CFA_expression 0x10
#define DW_OP_breg_rbx 0x73
#define DWARF_RBX 3
#define DWARF_RETURN_ADDRESS 16
#define DW_EH_PE_pcrel_sdata4 0x1b

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
.endm

// Calls `handler` with a struct registers, then goes where its link says. All registers are kept, since a compiler
// that sees a function's body lets callers rely on whichever ones it does not use.
.macro call_and_go_on handler
    .cfi_startproc
    .cfi_def_cfa_offset 16
    endbr64
    push %rbp
    .cfi_def_cfa_offset 24
    .cfi_offset %rbp, -24
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx
    push %\register
    .endr
    .cfi_offset %rbx, -24 - 8 * SAVED_REGISTERS
    mov %rsp, %rdi
    sub $VECTOR_STATE_SIZE, %rsp
    and $-64, %rsp
    xor %edx, %edx
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, XSAVE_HEADER + 8 * \word(%rsp)
    .endr
    mov $VECTOR_STATE, %eax
    xsave64 (%rsp)
    call \handler
    xor %edx, %edx
    mov $VECTOR_STATE, %eax
    xrstor64 (%rsp)
    lea -8 * SAVED_REGISTERS(%rbp), %rsp
    .irp register, rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
    pop %\register
    .endr
    .cfi_def_cfa %rsp, 16
    .cfi_restore %rbp
    .cfi_restore %rbx
    ret
    .cfi_endproc
.endm

    .text

function hooks_entry
    call_and_go_on hooks_entered
    .size hooks_entry, . - hooks_entry

function hooks_plain_return
    .cfi_startproc
    ret
    .cfi_endproc
    .size hooks_plain_return, . - hooks_plain_return

// An unwinder looks up the byte before a return address, so the table must start earlier.
function hooks_codelet_caller
    .cfi_startproc
    .cfi_personality DW_EH_PE_pcrel_sdata4, hooks_personality
    .cfi_def_cfa_offset 0
    .cfi_escape DW_CFA_expression, DWARF_RETURN_ADDRESS, 2, DW_OP_breg_rbx, 0
    .cfi_escape DW_CFA_expression, DWARF_RBX, 2, DW_OP_breg_rbx, 8
    nop
    .size hooks_codelet_caller, . - hooks_codelet_caller
function hooks_return
    push (%rbx)
    .cfi_def_cfa_offset 8
    push %rbx
    .cfi_def_cfa_offset 16
    mov 8(%rbx), %rbx
    .cfi_endproc
    call_and_go_on hooks_returned
    .size hooks_return, . - hooks_return

    .hidden hooks_entered, hooks_returned, hooks_personality

#endif

    .section .note.GNU-stack, "", %progbits
