// printf reads the strings that its format names. Its other arguments are only values.
#include "kernel/analysis/algebra.h"
#include "kernel/analysis/walk.h"

struct conversion {
    const char *end;
    unsigned stars; // each takes an int
    unsigned size;  // of its argument, or 0
    bool reads_string, has_precision;
};

// `start` follows the percent sign.
static struct conversion conversion_at(const char *start) {
    size_t length = strspn(start, "#0-+ 123456789.*hlLzjt");
    struct conversion conversion = {start + length + (start[length] != '\0'), .reads_string = start[length] == 's'};
    bool is_wide = start[length] && strchr("spaAeEfFgG", start[length]);
    for (const char *at = start; at < start + length; at++) {
        conversion.stars += *at == '*';
        conversion.has_precision |= *at == '.';
        is_wide |= strchr("lLzjt", *at) != NULL;
    }
    conversion.size = start[length] == '%' ? 0 : is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    return conversion;
}

static const char *literal_at(const struct step *step, expr address) {
    const struct ptx_program *program = step->frame->walk->program;
    uint64_t offset;
    for (size_t i = 0; i < program->variables.count; i++)
        if (program->variables.items[i].text &&
            algebra_is_address(step->exprs, address, SYMBOL_FIRST_VARIABLE + (unsigned)i, &offset) && !offset)
            return program->variables.items[i].text;
    return NULL;
}

void printing_run(const struct step *step, expr format, expr arguments) {
    const char *text = literal_at(step, format);
    uint64_t place;
    if (!text || !algebra_is_address(step->exprs, arguments, SYMBOL_STACK, &place))
        return;
    while ((text = strchr(text, '%'))) {
        struct conversion conversion = conversion_at(text + 1);
        text = conversion.end;
        if (!conversion.size)
            continue;
        place = (place + conversion.stars * sizeof(uint32_t) + conversion.size - 1) & -(uint64_t)conversion.size;
        if (conversion.reads_string)
            memory_read_string(step, stack_load(step->exprs, step->state, place, conversion.size),
                               !conversion.has_precision);
        place += conversion.size;
    }
}
