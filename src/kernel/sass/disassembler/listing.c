#include "kernel/sass/disassembler/listing.h"

#include <ctype.h>

#include "base/text.h"
#include "kernel/sass/code.h"

#define BLANKS " \t\r"

// Headers, labels and comments have none.
static bool read_address(const char *line, uint64_t *address) {
    char *end;
    if (line[0] != '/' || line[1] != '*' || !isxdigit((unsigned char)line[2]))
        return false;
    *address = strtoull(line + 2, &end, 16);
    return starts_with(end, "*/");
}

// Whatever follows the semicolon is left out. So are the scheduling marks, such as &wr=0x1 and ?trans7, that
// nvdisasm 12.8 puts after the operands for sm_120.
static bool add_instruction(struct text *listing, const char *line, const char *line_end) {
    const char *semicolon = memchr(line, ';', (size_t)(line_end - line));
    if (!semicolon || semicolon - line >= LISTING_LINE_MAX - 1)
        return false;
    while (line < semicolon && *line != '&' && *line != '?') {
        size_t word = strcspn(line, BLANKS ";"), gap = strspn(line + word, BLANKS);
        text_add_bytes(listing, line, word);
        text_add_bytes(listing, " ", gap > 0);
        line += word + gap;
    }
    text_add_bytes(listing, ";\n", 2);
    return true;
}

char *listing_cut(const char **output, uint64_t address, uint64_t count) {
    uint64_t expected = address, end = address + count * INSTRUCTION_SIZE, found;
    struct text listing = {0};
    bool good = true;
    while (**output) {
        const char *line = *output + strspn(*output, BLANKS), *line_end = strchrnul(line, '\n');
        if (read_address(line, &found)) {
            if (found >= end)
                break;
            good = good && found == expected && add_instruction(&listing, line, line_end);
            expected += INSTRUCTION_SIZE;
        }
        *output = line_end + (*line_end != '\0');
    }
    if (good && expected == end)
        return text_take(&listing);
    free(listing.chars);
    return NULL;
}
