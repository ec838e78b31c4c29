// The two fat binaries, which the build puts on the assembler's search path.
.macro embed name, file
    .section .rodata
    .balign 16
    .globl \name
    .hidden \name
\name:
    .incbin "\file"
.endm

embed patches_image, patches.fatbin
embed harvest_image, harvest.fatbin

.section .note.GNU-stack, "", %progbits
