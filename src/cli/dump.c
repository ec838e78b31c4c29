// streamsan dump: prints a trace's records.
#include "trace/dump.h"
#include "base/status.h"
#include "cli/commands.h"
#include "trace/file.h"

int command_dump(const struct options *options) {
    struct dump dump = {.out = stdout};
    char *problem = trace_read(options->operands[0], dump_record, &dump);
    dump_free(&dump);
    fflush(stdout);
    if (problem)
        complain("%s: %s", options->operands[0], problem);
    free(problem);
    return problem ? STATUS_TOOL_FAILED : 0;
}
