#include "cli/options.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <strings.h>
#include <unistd.h>

#include "base/status.h"
#include "base/text.h"

void complain(const char *format, ...) {
    char message[4096];
    struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_add_printable(&line, message);
    fprintf(stderr, "streamsan: %s\n", line.chars);
    free(line.chars);
}

// A setter returns NULL, or what is wrong with the value, to free.
typedef char *option_setter(struct options *options, const char *value);

static char *expand_variable(struct text *name, const char **rest) {
    const char *end = (*rest)[1] == '{' ? strchr(*rest, '}') : NULL;
    if (!end)
        return alloc_string("%q must be followed by {VARIABLE}");
    char *variable = alloc_format("%.*s", (int)(end - *rest - 2), *rest + 2), *problem = NULL;
    const char *value = getenv(variable);
    if (value)
        text_add(name, "%s", value);
    else
        problem = alloc_format("the variable %s is not set", variable);
    free(variable);
    *rest = end;
    return problem;
}

static char *set_file_name(char **slot, const char *pattern) {
    struct text name = {0};
    char host[HOST_NAME_MAX + 1] = "", *problem = NULL;
    for (const char *at = pattern; !problem && *at; at++) {
        if (*at != '%' || *++at == '%')
            text_add_bytes(&name, at, 1);
        else if (*at == 'p')
            text_add(&name, "%d", getpid());
        else if (*at == 'h')
            text_add(&name, "%s", gethostname(host, sizeof host - 1) == 0 ? host : "unknown");
        else if (*at == 'q')
            problem = expand_variable(&name, &at);
        else
            problem = alloc_string("a file name may hold only %p, %h, %q{VARIABLE} and %%");
    }
    free(*slot);
    *slot = text_take(&name);
    return problem;
}

static char *set_trace(struct options *options, const char *value) {
    return set_file_name(&options->trace, value);
}

static char *set_log_file(struct options *options, const char *value) {
    return set_file_name(&options->log_file, value);
}

static char *set_json(struct options *options, const char *value) {
    return set_file_name(&options->json, value);
}

// A severity takes in the graver ones: nobody wants to fail on warnings and pass errors.
static bool add_failure(struct failure_policy *policy, const char *word) {
    for (size_t named = 0; named < SEVERITY_LIMIT; named++) {
        if (strcasecmp(word, severity_names[named]) == 0) {
            memset(policy->severities + named, true, SEVERITY_LIMIT - named);
            return true;
        }
    }
    for (size_t kind = 0; kind < FINDING_KIND_LIMIT; kind++)
        if (strcasecmp(word, finding_kind_names[kind]) == 0)
            return policy->kinds[kind] = true;
    if (strcasecmp(word, "blind-spot") == 0)
        return policy->blind_spots = true;
    return false;
}

static char *set_fail_on(struct options *options, const char *value) {
    char *list = alloc_string(value), *rest, *problem = NULL;
    size_t words = 0;
    bool never = false;
    options->fail_on = (struct failure_policy){0};
    for (char *word = strtok_r(list, ", \t\r\n", &rest); word && !problem; word = strtok_r(NULL, ", \t\r\n", &rest)) {
        words++;
        if (strcasecmp(word, "never") == 0)
            never = true;
        else if (!add_failure(&options->fail_on, word))
            problem = alloc_format("'%s' is not error, warning, note, blind-spot, never, or a kind that "
                                   "'streamsan explain' lists",
                                   word);
    }
    if (!problem && (words == 0 || (never && words > 1)))
        problem = alloc_string(words ? "'never' cannot be combined with anything else" : "the list is empty");
    free(list);
    return problem;
}

static char *set_error_status(struct options *options, const char *value) {
    char *end;
    long status = strtol(value, &end, 10);
    options->error_status = (int)status;
    return isdigit((unsigned char)*value) && !*end && status <= 255 ? NULL
                                                                    : alloc_string("expected a number from 0 to 255");
}

static char *set_timeout(struct options *options, const char *value) {
    char *end;
    options->timeout = strtod(value, &end);
    return !*end && options->timeout > 0 && options->timeout < 1e9
               ? NULL
               : alloc_string("expected a positive number of seconds");
}

static char *add_codelet(struct options *options, const char *value) {
    ARRAY_PUSH(options->codelets, value);
    return NULL;
}

static char *set_no_host_guard(struct options *options, const char *value) {
    (void)value;
    options->no_host_guard = true;
    return NULL;
}

static char *set_timeline(struct options *options, const char *value) {
    return set_file_name(&options->timeline, value);
}

static char *set_exact(struct options *options, const char *value) {
    options->exact = value ? value : "*";
    return NULL;
}

static char *set_provoke(struct options *options, const char *value) {
    options->provocation.wanted = true;
    options->provocation.id = value;
    return NULL;
}

static char *set_provoke_source(struct options *options, const char *value) {
    options->provocation.source = value;
    return NULL;
}

static char *set_seed(struct options *options, const char *value) {
    char *end;
    options->provocation.seed = strtoull(value, &end, 10);
    options->provocation.has_seed = true;
    return isdigit((unsigned char)*value) && !*end ? NULL : alloc_string("expected a whole number");
}

enum { RUN = 1 << COMMAND_RUN, REPORT = 1 << COMMAND_REPORT };

static const struct option {
    const char *name, *value; // no value for a switch
    option_setter *set;
    unsigned commands;
    const char *help;
    bool value_is_optional;
} table[] = {
    {"--trace", "FILE", set_trace, RUN, "save a self-contained trace", false},
    {"--log-file", "FILE", set_log_file, RUN | REPORT, "write the text report there, not to standard error", false},
    {"--json", "FILE", set_json, RUN | REPORT, "also write the report as JSON", false},
    {"--fail-on", "LIST", set_fail_on, RUN | REPORT, "severities, kinds or blind-spot (default: error), or never",
     false},
    {"--error-exitcode", "N", set_error_status, RUN | REPORT, "exit status for a failing finding (default: 66)", false},
    {"--timeout", "SECONDS", set_timeout, RUN, "end a hung program and say who waits for what", false},
    {"--codelet", "SYMBOL", add_codelet, RUN, "this function must wait for the work it queues (repeatable)", false},
    {"--no-host-guard", NULL, set_no_host_guard, RUN, "do not watch the CPU's accesses to pinned and managed memory",
     false},
    {"--timeline", "FILE", set_timeline, RUN | REPORT, "also write a timeline for Perfetto", false},
    {"--exact", "PATTERN", set_exact, RUN, "measure every kernel, or those that match, on the GPU", true},
    {"--provoke", "ID", set_provoke, RUN, "delay work so that a race shows: that finding's, or at random", true},
    {"--provoke-from", "FILE", set_provoke_source, RUN, "the earlier run's JSON or trace that holds the ID", false},
    {"--seed", "N", set_seed, RUN, "repeat the choices of a random --provoke", false},
};

static const struct {
    const char *name, *operands, *help;
    size_t fewest, most;
} commands[] = {
    [COMMAND_RUN] = {"run", "PROGRAM [ARG...]", "trace a program and its children", 1, SIZE_MAX},
    [COMMAND_REPORT] = {"report", "TRACE|DIR...", "analyse saved traces; several are merged", 1, SIZE_MAX},
    [COMMAND_DUMP] = {"dump", "TRACE", "print the records", 1, 1},
    [COMMAND_EXPLAIN] = {"explain", "[KIND]", "what a finding means and how to fix it", 0, 1},
    [COMMAND_DOCTOR] = {"doctor", "", "check driver, CUPTI, probes and competing tools", 0, 0},
};

void options_print_help(FILE *out) {
    fputs("Finds missing synchronisation in an unmodified CUDA program.\n\nUsage:\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char usage[80];
        snprintf(usage, sizeof usage, i == COMMAND_RUN ? "[%s]%s [--] %s" : "%s%s %s", commands[i].name,
                 i <= COMMAND_REPORT ? " [OPTION...]" : "", commands[i].operands);
        fprintf(out, "  streamsan %-41s %s\n", usage, commands[i].help);
    }
    fputs("\nOptions:\n", out);
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        char usage[40];
        snprintf(usage, sizeof usage, "%s%s%s", option->name, option->value ? "=" : "",
                 option->value ? option->value : "");
        fprintf(out, "  %-20s %s\n", usage, option->help);
    }
    fputs("  --help, --version\n\n"
          "A FILE of - is standard output. File names expand %p (pid), %h (host), %q{VARIABLE} and %%.\n"
          "Exit status: 66 a failing finding; 124 timed out; 126 or 127 cannot run the program; the program's\n"
          "own if not 0; 125 bad usage, nothing traced or an incomplete trace; else 0. See streamsan(1).\n",
          out);
}

// Moves `*next` past the option and its value.
static bool parse_option(struct options *options, char ***next) {
    const char *argument = *(*next)++;
    size_t length = strcspn(argument, "=");
    const struct option *option = table;
    while (option < table + COUNT_OF(table) && !(strlen(option->name) == length && starts_with(argument, option->name)))
        option++;
    if (option == table + COUNT_OF(table)) {
        complain("unknown option '%.*s' (see 'streamsan --help')", (int)length, argument);
        return false;
    }
    bool needs_value = option->value && !option->value_is_optional;
    const char *value = argument[length] ? argument + length + 1 : needs_value && **next ? *(*next)++ : NULL;
    char *problem = !(option->commands & 1U << options->command)
                        ? alloc_format("not an option of '%s'", commands[options->command].name)
                    : option->value && (value ? !*value : needs_value) ? alloc_format("expected =%s", option->value)
                    : !option->value && value                          ? alloc_string("it takes no value")
                                                                       : option->set(options, value);
    if (problem)
        complain("%s: %s", option->name, problem);
    free(problem);
    return !problem;
}

static bool check_operands(const struct options *options) {
    size_t count = options->operand_count;
    if (count >= commands[options->command].fewest && count <= commands[options->command].most)
        return true;
    complain("usage: streamsan %s %s (see 'streamsan --help')", commands[options->command].name,
             commands[options->command].operands);
    return false;
}

// After the program's name, all is the program's. Other commands take options anywhere.
bool options_parse(struct options *options, char **arguments) {
    *options = (struct options){.fail_on.severities[SEVERITY_ERROR] = true, .error_status = STATUS_FINDINGS};
    for (size_t i = 0; *arguments && i < COUNT_OF(commands); i++) {
        if (strcmp(*arguments, commands[i].name) == 0) {
            options->command = i;
            arguments++;
            break;
        }
    }
    options->operands = arguments;
    for (bool literal = false; *arguments;) {
        char *argument = *arguments;
        if (literal || argument[0] != '-' || !argument[1]) {
            options->operands[options->operand_count++] = *arguments++;
            literal |= options->command == COMMAND_RUN;
        } else if (strcmp(argument, "--") == 0) {
            literal = *arguments++;
        } else if (!strcmp(argument, "--help") || !strcmp(argument, "-h") || !strcmp(argument, "--version")) {
            options->command = strcmp(argument, "--version") ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        } else if (!parse_option(options, &arguments)) {
            return false;
        }
    }
    options->operands[options->operand_count] = NULL;
    return check_operands(options);
}

void options_free(struct options *options) {
    free(options->trace);
    free(options->log_file);
    free(options->json);
    ARRAY_FREE(options->codelets);
}
