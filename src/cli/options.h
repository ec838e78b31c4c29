// The command line. Each option is declared once, in options.c, which gives both the parser and --help.
#pragma once

#include <stdio.h>

#include "checks/finding.h"
#include "provoke/provoke.h"

enum command {
    COMMAND_RUN,
    COMMAND_REPORT,
    COMMAND_DUMP,
    COMMAND_EXPLAIN,
    COMMAND_DOCTOR,
    COMMAND_HELP,
    COMMAND_VERSION
};

struct failure_policy {
    bool severities[SEVERITY_LIMIT];
    bool kinds[FINDING_KIND_LIMIT];
    bool blind_spots;
};

struct options {
    enum command command;
    char *trace, *log_file, *json, *timeline; // with their patterns expanded
    struct failure_policy fail_on;
    int error_status;
    double timeout; // seconds; 0 for none
    bool no_host_guard;
    const char *exact; // a pattern of kernels to measure, or NULL
    struct provocation provocation;
    ARRAY(const char *) codelets;
    char **operands; // ends with NULL
    size_t operand_count;
};

// Says what is wrong, and returns false, on bad usage.
bool options_parse(struct options *options, char **arguments);
void options_print_help(FILE *out);
void options_free(struct options *options);

// Prints "streamsan: " and the message on standard error, with control characters escaped.
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
