// The names and directives of PTX that bear on a kernel's bytes, besides declarations.
#pragma once

#include "kernel/ptx/program.h"

// Leaves the operand as it is for any other name.
void ptx_resolve_predefined(struct token name, struct ptx_operand *operand);
// For the string of a .pragma: the bytes that it says the next load does not use, a bit for each.
uint32_t ptx_unused_bytes(struct token pragma);
// Takes the numbers that follow a directive in a kernel's heading, if it is one of those that give its shape.
void ptx_read_shape(struct token directive, struct lexer *lexer, struct declared_shape *shape);
