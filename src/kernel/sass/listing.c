#include "kernel/sass/listing.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"

enum { LINE_SIZE = 512, BANK_MAX = 31 };

static bool take(const char **next, const char *expected) {
    bool found = starts_with(*next, expected);
    *next += found ? strlen(expected) : 0;
    return found;
}

static bool take_integer(const char **next, int64_t *integer) {
    const char *digits = *next + (**next == '-');
    char *end;
    if (!take(&digits, "0x") || !isxdigit((unsigned char)*digits))
        return false;
    uint64_t magnitude = strtoull(digits, &end, 16);
    if (end - digits > 16)
        return false;
    *integer = (int64_t)(**next == '-' ? -magnitude : magnitude);
    *next = end;
    return true;
}

static bool take_register(const char **next, uint16_t *reg) {
    static const struct {
        const char *prefix, *fixed;
        uint16_t first, count, fixed_as;
    } files[] = {
        {"R", "Z", 0, 255, ZERO_REGISTER},
        {"UR", "Z", FIRST_UNIFORM, 255, ZERO_REGISTER},
        {"P", "T", FIRST_PREDICATE, 7, TRUE_PREDICATE},
        {"UP", "T", FIRST_UNIFORM_PREDICATE, 7, TRUE_PREDICATE},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *at = *next;
        if (!take(&at, files[i].prefix))
            continue;
        char *end = NULL;
        unsigned long number = isdigit((unsigned char)*at) ? strtoul(at, &end, 10) : 0;
        if (end ? number >= files[i].count : !take(&at, files[i].fixed))
            return false;
        at = end ? end : at;
        if (isalnum((unsigned char)*at) || *at == '_')
            return false;
        *reg = end ? (uint16_t)(files[i].first + number) : files[i].fixed_as;
        *next = at;
        return true;
    }
    return false;
}

// Such as [R2.64+UR4+-0x10]
static bool take_terms(const char **next, struct operand *operand) {
    bool has_integer = false;
    operand->reg = operand->uniform = ZERO_REGISTER;
    if (!take(next, "["))
        return false;
    do {
        uint16_t reg;
        if (!take_register(next, &reg)) {
            if (has_integer || !(has_integer = take_integer(next, &operand->integer)))
                return false;
            continue;
        }
        uint16_t *term = reg < FIRST_UNIFORM ? &operand->reg : &operand->uniform;
        if (reg >= FIRST_PREDICATE || (*term != ZERO_REGISTER && reg != ZERO_REGISTER))
            return false;
        *term = reg == ZERO_REGISTER ? *term : reg;
        operand->narrow |= reg < FIRST_UNIFORM && take(next, ".U32");
        take(next, ".64");
        operand->scaled |= take(next, ".X4") || take(next, ".X8") || take(next, ".X16");
    } while (take(next, "+"));
    return take(next, "]");
}

static bool take_word(const char **next, char *word, size_t size) {
    size_t length = 0;
    while (isalnum((unsigned char)(*next)[length]) || (*next)[length] == '_' || (*next)[length] == '.')
        length++;
    if (!length || length >= size)
        return false;
    memcpy(word, *next, length);
    word[length] = '\0';
    *next += length;
    return true;
}

static bool take_real(const char **next, double *real) {
    const char *at = *next + (**next == '-' || **next == '+');
    char *end;
    if (take(&at, "QNAN") || take(&at, "SNAN")) {
        *real = __builtin_nan("");
        *next = at;
        return true;
    }
    if (!isdigit((unsigned char)*at) && !starts_with(at, "INF"))
        return false;
    *real = strtod(*next, &end);
    bool whole = !isalnum((unsigned char)*end) && *end != '_';
    *next = whole ? end : *next;
    return whole;
}

static enum operand_form take_value(const char **next, struct operand *operand) {
    int64_t bank;
    struct operand descriptor = {0};
    if (take_register(next, &operand->reg))
        return operand->reg >= FIRST_PREDICATE ? FORM_PREDICATE : FORM_REGISTER;
    if (take(next, "c[")) {
        bool good = take_integer(next, &bank) && bank >= 0 && bank <= BANK_MAX && take(next, "]");
        operand->bank = good ? (uint8_t)bank : 0;
        take(next, " ");
        return good && take_terms(next, operand) ? FORM_BANK : FORM_NONE;
    }
    // Descriptors of matrices in shared and tensor memory are nothing that we follow.
    if (take(next, "gdesc") || take(next, "tmem") || take(next, "idesc"))
        return take_terms(next, &descriptor) ? FORM_NAME : FORM_NONE;
    if (take(next, "desc") && !take_terms(next, &descriptor))
        return FORM_NONE;
    if (**next == '[')
        return take_terms(next, operand) ? FORM_ADDRESS : FORM_NONE;
    return descriptor.reg || take_word(next, operand->suffix, sizeof operand->suffix) ? FORM_NAME : FORM_NONE;
}

static bool take_operand(const char **next, struct operand *operand) {
    if (take_integer(next, &operand->integer)) {
        operand->form = FORM_INTEGER;
    } else if (take_real(next, &operand->real)) {
        operand->form = FORM_REAL;
    } else {
        operand->negated = take(next, "-");
        operand->inverted = take(next, "~") || take(next, "!");
        operand->absolute = take(next, "|");
        operand->form = take_value(next, operand);
        take(next, ".reuse");
        bool closed = operand->absolute && take(next, "|");
        take(next, ".reuse");
        if (take(next, ".") && !take_word(next, operand->suffix, sizeof operand->suffix))
            return false;
        if (operand->absolute && !closed && !take(next, "|"))
            return false;
    }
    return operand->form != FORM_NONE;
}

static bool take_mnemonic(const char **next, struct instruction *instruction) {
    char word[OPCODE_SIZE + MODIFIERS_SIZE];
    if (!take_word(next, word, sizeof word))
        return false;
    size_t length = strcspn(word, ".");
    if (length >= OPCODE_SIZE)
        return false;
    memcpy(instruction->opcode, word, length);
    return snprintf(instruction->modifiers, MODIFIERS_SIZE, "%s.", word + length) < MODIFIERS_SIZE;
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t");
}

static bool parse_instruction(const char *next, struct instruction *instruction) {
    next = skip_blanks(next);
    if (take(&next, "@")) {
        instruction->guard = (struct operand){0};
        if (!take_operand(&next, &instruction->guard) || instruction->guard.form != FORM_PREDICATE)
            return false;
        next = skip_blanks(next);
    }
    if (!take_mnemonic(&next, instruction))
        return false;
    for (;;) {
        const char *end = next;
        next = skip_blanks(next);
        if (*next == ';')
            return true;
        if (instruction->count && take(&next, ","))
            next = skip_blanks(next);
        if (next == end || instruction->count == OPERANDS_MAX ||
            !take_operand(&next, &instruction->operands[instruction->count++]))
            return false;
    }
}

bool listing_parse(const char *text, size_t count, struct listing *listing) {
    *listing = (struct listing){0};
    for (size_t length; *text && listing->instructions.count < count; text += length + (text[length] != '\0')) {
        char line[LINE_SIZE], *end;
        length = strcspn(text, "\n");
        snprintf(line, sizeof line, "%.*s", (int)(length < sizeof line ? length : sizeof line), text);
        const char *next = skip_blanks(line);
        if (!take(&next, "/*"))
            return false;
        uint64_t address = strtoull(next, &end, 16);
        if (!listing->instructions.count)
            listing->origin = address;
        if (!starts_with(end, "*/") || address - listing->origin != listing->instructions.count * INSTRUCTION_SIZE)
            return false;
        struct instruction instruction = {.guard = {FORM_PREDICATE, .reg = TRUE_PREDICATE}};
        instruction.malformed = !parse_instruction(end + 2, &instruction);
        ARRAY_PUSH(listing->instructions, instruction);
    }
    return count && listing->instructions.count == count && !*text;
}

static bool list_has(const char *list, const char *word, size_t length) {
    for (const char *dot = list; dot && dot[1]; dot = strchr(dot + 1, '.'))
        if (strncmp(dot + 1, word, length) == 0 && dot[1 + length] == '.')
            return true;
    return false;
}

bool instruction_has(const struct instruction *instruction, const char *modifier) {
    return list_has(instruction->modifiers, modifier, strlen(modifier));
}

bool instruction_has_only(const struct instruction *instruction, const char *modifiers) {
    for (const char *dot = instruction->modifiers; dot && dot[1]; dot = strchr(dot + 1, '.'))
        if (!list_has(modifiers, dot + 1, strcspn(dot + 1, ".")))
            return false;
    return true;
}

size_t listing_target(const struct listing *listing, const struct instruction *instruction) {
    const struct operand *last = &instruction->operands[instruction->count ? instruction->count - 1 : 0];
    uint64_t offset = (uint64_t)last->integer - listing->origin;
    bool good = last->form == FORM_INTEGER && offset % INSTRUCTION_SIZE == 0 &&
                offset / INSTRUCTION_SIZE < listing->instructions.count;
    return good ? offset / INSTRUCTION_SIZE : listing->instructions.count;
}
