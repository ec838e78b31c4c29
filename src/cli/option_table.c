#include "cli/option_table.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"

#define SETTER(name) static char *name(void *field, const char *value, struct options *options __attribute__((unused)))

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

SETTER(set_file_name) {
    struct text name = {0};
    char host[HOST_NAME_MAX + 1] = "", *problem = NULL;
    for (const char *at = value; !problem && *at; at++) {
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
    free(*(char **)field);
    *(char **)field = text_take(&name);
    return problem;
}

SETTER(set_word) {
    *(const char **)field = value;
    return NULL;
}

SETTER(add_word) {
    ARRAY_PUSH(*(word_list *)field, value);
    return NULL;
}

SETTER(set_switch) {
    *(bool *)field = !value;
    return NULL;
}

SETTER(set_policy) {
    return failure_policy_parse(field, value);
}

static bool read_number(const char *value, uint64_t *number) {
    char *end;
    errno = 0;
    *number = strtoull(value, &end, 10);
    return isdigit((unsigned char)*value) && !*end && !errno;
}

SETTER(set_status) {
    uint64_t status;
    if (!read_number(value, &status) || status > UINT8_MAX)
        return alloc_string("expected a number from 0 to 255");
    *(int *)field = (int)status;
    return NULL;
}

SETTER(set_seconds) {
    char *end;
    double seconds = *(double *)field = strtod(value, &end);
    return !*end && seconds > 0 && seconds < 1e9 ? NULL : alloc_string("expected a positive number of seconds");
}

SETTER(set_generation) {
    options->suppressions_in_log = !value;
    return value ? set_file_name(field, value, options) : NULL;
}

SETTER(set_exact) {
    return set_word(field, value ? value : "*", options);
}

SETTER(set_halting) {
    *(enum halting *)field = value ? HALT_AND_WAIT : HALT_AND_END;
    return !value || strcasecmp(value, "wait") == 0 ? NULL : alloc_string("its only value is 'wait'");
}

SETTER(set_provoke) {
    options->provocation.wanted = true;
    return set_word(field, value, options);
}

SETTER(set_seed) {
    options->provocation.has_seed = true;
    return read_number(value, field) ? NULL : alloc_string("expected a whole number");
}

#define SETS(setter, field) setter, offsetof(struct options, field)
#define OUTPUT(which) SETS(set_file_name, outputs[OUTPUT_##which])
enum { TRACING = FOR_RUN | FOR_RECORD, REPORTING = FOR_RUN | FOR_REPORT };

// clang-format off
const struct option option_table[] = {
    {"--trace", "FILE", false, FOR_RUN, OUTPUT(TRACE), "save a self-contained trace"},
    {"--record", "DIR", false, TRACING, SETS(set_file_name, record), "only save a trace of each CUDA process there"},
    {"--log-file", "FILE", false, REPORTING, OUTPUT(LOG), "write the text report there, not to standard error"},
    {"--verbose", NULL, false, REPORTING, SETS(set_switch, style.verbose),
     "show every finding in full, and every note and blind spot"},
    {"--full-stacks", NULL, false, REPORTING, SETS(set_switch, style.full_stacks), "show every frame of each call"},
    {"--json", "FILE", false, REPORTING, OUTPUT(JSON), "also write the report as JSON"},
    {"--sarif", "FILE", false, REPORTING, OUTPUT(SARIF), "also write it as SARIF, for code scanning"},
    {"--junit", "FILE", false, REPORTING, OUTPUT(JUNIT), "also write it as JUnit XML"},
    {"--timeline", "FILE", false, REPORTING, OUTPUT(TIMELINE), "also write a timeline for Perfetto"},
    {"--fail-on", "LIST", false, REPORTING, SETS(set_policy, fail_on),
     "severities, kinds or blind-spot (default: error), or never"},
    {"--error-exitcode", "N", false, REPORTING, SETS(set_status, error_status),
     "exit status for a failing finding (default: 66)"},
    {"--suppressions", "FILE", false, REPORTING, SETS(add_word, suppressions),
     "accept the findings that it matches (repeatable)"},
    {"--gen-suppressions", "FILE", true, REPORTING, SETS(set_generation, outputs[OUTPUT_SUPPRESSIONS]),
     "write a suppression for each finding"},
    {"--baseline", "JSON", false, REPORTING, SETS(set_word, baseline), "fail only on findings that this report lacks"},
    {"--strict-threads", NULL, false, REPORTING, SETS(set_switch, strict_threads),
     "warn where only another thread's wait orders two accesses"},
    {"--confirm", NULL, false, FOR_RUN, SETS(set_switch, confirm), "if guesses remain, run again and measure them"},
    {"--exact", "PATTERN", true, TRACING, SETS(set_exact, exact), "measure every kernel, or those that match"},
    {"--codelet", "SYMBOL", false, TRACING, SETS(add_word, codelets),
     "this function must wait for the work it queues (repeatable)"},
    {"--no-host-guard", NULL, false, TRACING, SETS(set_switch, no_host_guard), "do not watch the CPU's accesses"},
    {"--halt-on-error", "wait", true, FOR_RUN, SETS(set_halting, halting),
     "end the program at its first error, or wait for a debugger"},
    {"--timeout", "SECONDS", false, TRACING, SETS(set_seconds, timeout), "end a hang and say who waits for what"},
    {"--provoke", "ID", true, TRACING, SETS(set_provoke, provocation.id),
     "delay work so that a race shows: this one, or any"},
    {"--provoke-from", "FILE", false, TRACING, SETS(set_word, provocation.source),
     "the earlier run's JSON or trace that holds the ID"},
    {"--seed", "N", false, TRACING, SETS(set_seed, provocation.seed), "repeat the choices of a random --provoke"},
    {0},
};
// clang-format on
