#include "base/status.h"
#include "cli/commands.h"
#include "cli/output.h"

static int command_help(const struct options *options) {
    (void)options;
    options_print_help(stdout);
    return 0;
}

static int command_version(const struct options *options) {
    (void)options;
    printf("streamsan %s (trace format %d)\n", STREAMSAN_VERSION, TRACE_VERSION);
    return 0;
}

int main(int count, char **arguments) {
    static int (*const commands[])(const struct options *) = {
        [COMMAND_RUN] = command_run,         [COMMAND_REPORT] = command_report, [COMMAND_DUMP] = command_dump,
        [COMMAND_EXPLAIN] = command_explain, [COMMAND_DOCTOR] = command_doctor, [COMMAND_HELP] = command_help,
        [COMMAND_VERSION] = command_version,
    };
    struct options options;
    output_prepare_standard_streams();
    int status =
        options_parse(&options, arguments + (count > 0)) ? commands[options.command](&options) : STATUS_TOOL_FAILED;
    options_free(&options);
    return status || output_close(stdout, "-") ? status : STATUS_TOOL_FAILED;
}
