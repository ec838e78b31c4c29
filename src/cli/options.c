#include "cli/options.h"

#include <ctype.h>
#include <stdarg.h>

#include "base/status.h"
#include "base/text.h"
#include "cli/option_table.h"

#define PRESET_VARIABLE "STREAMSAN_OPTIONS"

static const struct {
    const char *name, *operands, *help;
    size_t fewest, most;
    unsigned uses;
} commands[] = {
    [COMMAND_RUN] = {"run", "PROGRAM [ARG...]", "trace a program and its children", 1, SIZE_MAX, FOR_RUN},
    [COMMAND_REPORT] = {"report", "TRACE|DIR...", "analyse saved traces; several are merged", 1, SIZE_MAX, FOR_REPORT},
    [COMMAND_DUMP] = {"dump", "TRACE", "print the records", 1, 1, 0},
    [COMMAND_EXPLAIN] = {"explain", "[KIND]", "what a finding means and how to fix it", 0, 1, 0},
    [COMMAND_DOCTOR] = {"doctor", "", "check driver, CUPTI, probes and other tools", 0, 0, 0},
};

struct parser {
    struct options *options;
    char **next;
    bool in_preset;
    const char *reporting_option; // one from the command line that --record has no use for
};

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

bool all_is_well(char *problem) {
    if (!problem)
        return true;
    complain("%s", problem);
    free(problem);
    return false;
}

void options_print_help(FILE *out) {
    char usage[80];
    fputs("Finds missing synchronisation in an unmodified CUDA program.\n\nUsage:\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        snprintf(usage, sizeof usage, i == COMMAND_RUN ? "[%s]%s [--] %s" : "%s%s %s", commands[i].name,
                 commands[i].uses ? " [OPTION...]" : "", commands[i].operands);
        fprintf(out, "  streamsan %-41s %s\n", usage, commands[i].help);
    }
    fputs("\nOptions:\n", out);
    for (const struct option *option = option_table; option->name; option++) {
        snprintf(usage, sizeof usage,
                 !option->value              ? "%s%s"
                 : option->value_is_optional ? "%s[=%s]"
                                             : "%s=%s",
                 option->name, option->value ? option->value : "");
        fprintf(out, "  %-26s %s\n", usage, option->help);
    }
    fputs("  --help, --version\n\n"
          "An output FILE of - is standard output. Names expand %p (pid), %h (host), %q{VARIABLE} and %%.\n"
          "Options in " PRESET_VARIABLE " come before those of the command line.\n"
          "Exit status: 66 a failing finding; 124 timed out; 126 or 127 cannot run the program; the program's\n"
          "own if not 0; 125 bad usage, nothing traced or an incomplete trace; else 0. See streamsan(1).\n",
          out);
}

static char *apply(struct parser *parser, const struct option *option, const char *value) {
    struct options *options = parser->options;
    bool needs_value = option->value && !option->value_is_optional;
    if (!value && needs_value && *parser->next)
        value = *parser->next++;
    // One preset serves both `run` and `report`.
    if (!(option->uses & commands[options->command].uses))
        return parser->in_preset ? NULL : alloc_format("not an option of '%s'", commands[options->command].name);
    if (value ? option->value && !*value : needs_value)
        return alloc_format("expected =%s", option->value);
    if (value && !option->value)
        return alloc_string("it takes no value");
    if (!parser->in_preset && !(option->uses & FOR_RECORD))
        parser->reporting_option = option->name;
    return option->set((char *)options + option->offset, value, options);
}

static bool parse_option(struct parser *parser) {
    const char *argument = *parser->next++, *where = parser->in_preset ? PRESET_VARIABLE ": " : "";
    size_t length = strcspn(argument, "=");
    const struct option *option = option_table;
    while (option->name && !(strlen(option->name) == length && starts_with(argument, option->name)))
        option++;
    if (!option->name) {
        complain("%sunknown option '%.*s' (see 'streamsan --help')", where, (int)length, argument);
        return false;
    }
    char *problem = apply(parser, option, argument[length] ? argument + length + 1 : NULL);
    if (problem)
        complain("%s%s: %s", where, option->name, problem);
    free(problem);
    return !problem;
}

// Splits in place, at spaces outside quotes. Returns false if a quote is left open.
static bool split_words(char *text, string_list *words) {
    char quote = 0;
    for (char *out = text, *start = NULL;; text++) {
        char next = *text;
        if (!next || (!quote && isspace((unsigned char)next))) {
            if (start) {
                *out++ = '\0';
                ARRAY_PUSH(*words, start);
            }
            start = NULL;
            if (!next)
                return !quote;
            continue;
        }
        start = start ? start : out;
        if (quote ? next == quote : next == '"' || next == '\'')
            quote = (char)(quote ? 0 : next);
        else
            *out++ = next;
    }
}

static bool parse_preset(struct options *options) {
    const char *preset = getenv(PRESET_VARIABLE);
    if (!preset || !commands[options->command].uses)
        return true;
    string_list words = {0};
    bool good = split_words(options->preset = alloc_string(preset), &words);
    if (!good)
        complain(PRESET_VARIABLE ": a quote is not closed");
    ARRAY_PUSH(words, NULL);
    for (struct parser parser = {options, words.items, .in_preset = true}; good && *parser.next;)
        good = parse_option(&parser);
    ARRAY_FREE(words);
    return good;
}

static char *misuse(const struct parser *parser) {
    const struct options *options = parser->options;
    if (options->operand_count < commands[options->command].fewest ||
        options->operand_count > commands[options->command].most)
        return alloc_format("usage: streamsan %s %s (see 'streamsan --help')", commands[options->command].name,
                            commands[options->command].operands);
    if (options->record && parser->reporting_option)
        return alloc_format("--record only saves traces, so it cannot take %s: options of the report go to "
                            "'streamsan report DIR'",
                            parser->reporting_option);
    if (options->confirm && !options->record && (options->exact || options->halting))
        return alloc_format("--confirm cannot be combined with %s", options->exact ? "--exact" : "--halt-on-error");
    if (!options->provocation.wanted && (options->provocation.source || options->provocation.has_seed))
        return alloc_format("%s needs --provoke", options->provocation.source ? "--provoke-from" : "--seed");
    return NULL;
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
    if (!parse_preset(options))
        return false;
    struct parser parser = {options, .next = options->operands = arguments};
    for (bool literal = false; *parser.next;) {
        const char *argument = *parser.next;
        if (literal || argument[0] != '-' || !argument[1]) {
            options->operands[options->operand_count++] = *parser.next++;
            literal |= options->command == COMMAND_RUN;
        } else if (strcmp(argument, "--") == 0) {
            literal = *parser.next++;
        } else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            options->command = COMMAND_HELP;
            return true;
        } else if (strcmp(argument, "--version") == 0) {
            options->command = COMMAND_VERSION;
            return true;
        } else if (!parse_option(&parser)) {
            return false;
        }
    }
    options->operands[options->operand_count] = NULL;
    return all_is_well(misuse(&parser));
}

void options_free(struct options *options) {
    for (size_t i = 0; i < OUTPUT_LIMIT; i++)
        free(options->outputs[i]);
    free(options->record);
    free(options->preset);
    ARRAY_FREE(options->suppressions);
    ARRAY_FREE(options->codelets);
}
