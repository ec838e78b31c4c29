// Functions whose first five bytes are awkward to move. Compilers emit each of these shapes.
.macro function name, alignment=16
    .balign \alignment
    .globl \name
    .type \name, @function
\name:
.endm
.macro end name
    .size \name, . - \name
.endm

    .data
answer: .quad 42
scratch: .long 0
callee: .quad plus_one

    .text
function tail_caller
    jmp .Lplus_one
end tail_caller

function plus_one
.Lplus_one:
    lea 1(%rdi), %rax
    ret
end plus_one

function starts_with_call
    push %rax
    call .Lplus_one
    inc %rax
    pop %rcx
    ret
end starts_with_call

function starts_with_indirect_call
    push %rax
    call *callee(%rip)
    inc %rax
    pop %rcx
    ret
end starts_with_indirect_call

function starts_with_load
    mov answer(%rip), %rax
    ret
end starts_with_load

// The distance counts from the end of the instruction, which is after the constant.
function starts_with_store
    movl $7, scratch(%rip)
    mov scratch(%rip), %eax
    ret
end starts_with_store

function starts_with_branch
    test %edi, %edi
    jnz 1f
    mov $10, %eax
    ret
1:  mov $20, %eax
    ret
end starts_with_branch

function loops_to_start
1:  dec %rdi
    jnz 1b
    mov %rdi, %rax
    ret
end loops_to_start

function loops_into_start
    xor %eax, %eax
1:  inc %eax
    dec %edi
    jnz 1b
    ret
end loops_into_start

function too_short
    mov %edi, %eax
    ret
end too_short

function clobbers_nothing, 1
    .nops 5
    ret
end clobbers_nothing

// Relies on the registers that its callee does not use.
function keeps_registers
    mov $10, %eax
    movq %rax, %xmm15
    .set value, 1
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    mov $value, %\register
    .set value, value + 1
    .endr
    call clobbers_nothing
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    add %\register, %rax
    .endr
    movq %xmm15, %rcx
    add %rcx, %rax
    ret
end keeps_registers

    .section .note.GNU-stack, "", %progbits
