// streamsan explain: prints a section of streamsan-hazards(7), which is built in, so the two cannot drift apart.
// Those sections keep to plain text, .PP, .EX and font escapes.
#include <strings.h>

#include "base/status.h"
#include "base/text.h"
#include "cli/commands.h"

__asm__(".pushsection .rodata\n"
        "hazards_page: .incbin \"man/streamsan-hazards.7\"\n"
        ".byte 0\n"
        ".popsection");
extern const char hazards_page[] __attribute__((visibility("hidden")));

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static void print_unescaped(const char *line) {
    for (; *line && *line != '\n'; line++) {
        if (*line != '\\')
            putchar(*line);
        else if (*++line == 'f')
            line++;
        else if (*line != '&')
            putchar(*line);
    }
    putchar('\n');
}

// The line after the kind's heading.
static const char *section_of(const char *kind) {
    char *heading = alloc_format("\n.SS %s\n", kind);
    const char *found = strstr(hazards_page, heading);
    found = found ? found + strlen(heading) : "";
    free(heading);
    return found;
}

static void print_section(const char *kind) {
    bool example = false;
    printf("%s\n\n", kind);
    for (const char *line = section_of(kind); *line && !starts_with(line, ".S"); line = next_line(line)) {
        if (starts_with(line, ".PP")) {
            putchar('\n');
        } else if (*line == '.') {
            example = starts_with(line, ".EX");
        } else {
            fputs(example ? "    " : "", stdout);
            print_unescaped(line);
        }
    }
}

int command_explain(const struct options *options) {
    const char *wanted = options->operands[0];
    for (size_t kind = 0; kind < FINDING_KIND_LIMIT; kind++) {
        if (!wanted) {
            printf("%-24s", finding_kind_names[kind]);
            print_unescaped(section_of(finding_kind_names[kind]));
        } else if (strcasecmp(wanted, finding_kind_names[kind]) == 0) {
            print_section(finding_kind_names[kind]);
            return 0;
        }
    }
    if (wanted)
        complain("no finding kind is called '%s' ('streamsan explain' lists them)", wanted);
    return wanted ? STATUS_TOOL_FAILED : 0;
}
