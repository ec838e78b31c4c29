// The command line. Each option is declared once, in option_table.c, which serves both the parser and --help.
#pragma once

#include <stdio.h>

#include "gate/gate.h"
#include "live/provoke/provoke.h"
#include "report/finding_text.h"

enum command {
    COMMAND_RUN,
    COMMAND_REPORT,
    COMMAND_DUMP,
    COMMAND_EXPLAIN,
    COMMAND_DOCTOR,
    COMMAND_HELP,
    COMMAND_VERSION
};

enum output {
    OUTPUT_TRACE,
    OUTPUT_LOG,
    OUTPUT_JSON,
    OUTPUT_SARIF,
    OUTPUT_JUNIT,
    OUTPUT_TIMELINE,
    OUTPUT_SUPPRESSIONS,
    OUTPUT_LIMIT
};

enum halting { HALT_NEVER, HALT_AND_END, HALT_AND_WAIT };

typedef ARRAY(const char *) word_list;

struct options {
    enum command command;
    char *outputs[OUTPUT_LIMIT], *record; // with their patterns expanded
    struct text_style style;
    struct failure_policy fail_on;
    int error_status;
    word_list suppressions;
    const char *baseline;
    bool suppressions_in_log; // --gen-suppressions with no file
    bool strict_threads, no_host_guard, confirm;
    const char *exact; // a pattern of kernels to measure, or NULL
    word_list codelets;
    enum halting halting;
    double timeout; // seconds; 0 for none
    struct provocation provocation;

    char **operands; // ends with NULL
    size_t operand_count;
    char *preset; // holds the words of STREAMSAN_OPTIONS
};

// Says what is wrong, and returns false, on bad usage.
bool options_parse(struct options *options, char **arguments);
void options_print_help(FILE *out);
void options_free(struct options *options);

// Prints "streamsan: " and the message on standard error, with control characters escaped.
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Complains of the problem, if there is one, and frees it. Returns whether there was none.
bool all_is_well(char *problem);
