#include "kernel/sass/program.h"

#include "kernel/sass/lower/blocks.h"
#include "kernel/sass/lower/flow.h"
#include "kernel/sass/lower/slice.h"

struct program *program_create(struct machine_code *code, const char *listing_text, const char **why_not) {
    struct program *program = NEW(struct program);
    struct listing listing;
    program->code = *code;
    *code = (struct machine_code){0};
    *why_not = !listing_parse(listing_text, program->code.text.count / INSTRUCTION_SIZE, &listing)
                   ? "nvdisasm's output for it cannot be read"
               : !blocks_lower(program, &listing) ? "its machine code is too large"
                                                  : NULL;
    ARRAY_FREE(listing.instructions);
    ARRAY_FREE(program->code.text);
    if (*why_not) {
        program_free(program);
        return NULL;
    }
    flow_find_meetings(program);
    slice_program(program);
    flow_find_loops(program);
    return program;
}

void program_free(struct program *program) {
    if (!program)
        return;
    machine_code_free(&program->code);
    ARRAY_FREE(program->micros);
    ARRAY_FREE(program->blocks);
    ARRAY_FREE(program->edges);
    ARRAY_FREE(program->sites);
    ARRAY_FREE(program->constants);
    free(program);
}
