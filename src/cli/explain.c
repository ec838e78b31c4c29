// streamsan explain: what a kind of finding means, from the manual.
#include "base/status.h"
#include "cli/commands.h"
#include "report/manual.h"

int command_explain(const struct options *options) {
    const char *wanted = options->operands[0];
    enum finding_kind kind = wanted ? finding_kind_named(wanted) : 0;
    if (kind == FINDING_KIND_LIMIT) {
        complain("no finding kind is called '%s' ('streamsan explain' lists them)", wanted);
        return STATUS_TOOL_FAILED;
    }
    for (enum finding_kind end = wanted ? kind + 1 : FINDING_KIND_LIMIT; kind < end; kind++) {
        char *text = wanted ? manual_section(kind) : manual_summary(kind);
        printf(wanted ? "%s\n\n%s" : "%-24s%s\n", finding_kind_names[kind], text);
        free(text);
    }
    return 0;
}
