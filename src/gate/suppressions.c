#include "gate/suppressions.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/files.h"
#include "base/text.h"
#include "symbols/names.h"

EMBED_TEXT(built_in_suppressions, "src/gate/built-in.supp");

static char *trimmed(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

// Text pasted from a web page or a chat brings spaces of other widths, some of none.
static void normalise_spaces(char *line) {
    static const struct {
        const char *pasted, *plain;
    } spaces[] = {{"\u00a0", " "}, {"\u2002", " "}, {"\u2003", " "}, {"\u2007", " "}, {"\u2009", " "},
                  {"\u202f", " "}, {"\u3000", " "}, {"\u200b", ""},  {"\u2060", ""},  {"\ufeff", ""}};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        for (char *found; (found = strstr(line, spaces[i].pasted));) {
            const char *rest = found + strlen(spaces[i].pasted);
            memmove(mempcpy(found, spaces[i].plain, strlen(spaces[i].plain)), rest, strlen(rest) + 1);
        }
    }
}

// A lambda's name holds a # too, but never after a space.
static void cut_comment(char *line) {
    for (char *mark = line; (mark = strchr(mark, '#')); mark++) {
        if (mark == line || isspace((unsigned char)mark[-1])) {
            *mark = '\0';
            return;
        }
    }
}

static char *parse_line(char *line, struct suppression *suppression) {
    char *colon = strchr(line, ':');
    if (!colon)
        return alloc_format("expected kind:pattern, not '%s'", line);
    *colon = '\0';
    const char *kind = trimmed(line), *pattern = trimmed(colon + 1);
    suppression->kind = finding_kind_named(kind);
    if (suppression->kind == FINDING_KIND_LIMIT && strcmp(kind, "*") != 0)
        return alloc_format("'%s' is not * or a kind that 'streamsan explain' lists", kind);
    if (!*pattern)
        return alloc_string("the pattern is empty; use * to match everything");
    suppression->pattern = alloc_string(pattern);
    return NULL;
}

char *suppressions_parse(suppression_list *list, const char *text, const char *file) {
    char *problem = NULL;
    for (unsigned number = 1; *text && !problem; number++) {
        size_t length = strcspn(text, "\r\n");
        char *line = alloc_format("%.*s", (int)length, text);
        text += length + (starts_with(text + length, "\r\n") ? 2 : text[length] != '\0');
        normalise_spaces(line);
        cut_comment(line);
        struct suppression suppression = {.line = number};
        char *content = trimmed(line), *fault = *content ? parse_line(content, &suppression) : NULL;
        if (fault)
            problem = alloc_format("%s:%u: %s", file ? file : "built-in suppressions", number, fault);
        if (suppression.pattern) {
            suppression.file = file ? alloc_string(file) : NULL;
            ARRAY_PUSH(*list, suppression);
        }
        free(fault);
        free(line);
    }
    return problem;
}

char *suppressions_load(suppression_list *list, const char *path) {
    char *text = file_read_text(path);
    if (!text)
        return alloc_format("cannot read suppressions from %s: %s", path,
                            errno == EILSEQ ? "it is not a text file" : strerror(errno));
    char *problem = suppressions_parse(list, text, path);
    free(text);
    return problem;
}

void suppressions_add_built_in(suppression_list *list) {
    free(suppressions_parse(list, built_in_suppressions, NULL));
}

// Each piece between stars takes its first fit, except that a tied last piece must end the string.
bool suppression_pattern_matches(const char *pattern, const char *string) {
    bool tied_start = *pattern == '^', tied_end = ends_with(pattern, "$");
    const char *end = pattern + strlen(pattern) - tied_end;
    for (pattern += tied_start;; tied_start = false) {
        const char *star = memchr(pattern, '*', (size_t)(end - pattern));
        size_t length = (size_t)((star ? star : end) - pattern), left = strlen(string);
        const char *found = memmem(string, left, pattern, length);
        if (found && !star && tied_end)
            found = memcmp(string + left - length, pattern, length) == 0 ? string + left - length : NULL;
        if (!found || (tied_start && found != string))
            return false;
        if (!star)
            return true;
        string = found + length;
        pattern = star + 1;
    }
}

static bool matches_name(const char *pattern, const char *function) {
    if (!function || !*function)
        return false;
    struct name_part name = name_qualified(function);
    char *bare = alloc_format("%.*s", name.length, name.start);
    bool matches = suppression_pattern_matches(pattern, function) || suppression_pattern_matches(pattern, bare);
    free(bare);
    return matches;
}

static bool matches_place(const char *pattern, const char *file, uint32_t line) {
    if (!file || !*file)
        return false;
    char *place = alloc_format("%s:%" PRIu32, file, line);
    bool matches = suppression_pattern_matches(pattern, file) ||
                   suppression_pattern_matches(pattern, path_basename(file)) ||
                   (strchr(pattern, ':') && suppression_pattern_matches(pattern, place));
    free(place);
    return matches;
}

// Hidden frames count too, so that a library can be named.
static bool matches_citation(const char *pattern, const struct citation *citation) {
    ARRAY_EACH (frame, citation->stack->frames)
        if (matches_name(pattern, frame->function) || matches_place(pattern, frame->file, frame->place.line) ||
            suppression_pattern_matches(pattern, frame->module))
            return true;
    return matches_name(pattern, citation->kernel) ||
           matches_place(pattern, citation->kernel_file, citation->kernel_line);
}

static bool matches_id(const char *pattern, uint32_t id) {
    char text[16];
    snprintf(text, sizeof text, "id=%08" PRIx32, id);
    return strcasecmp(pattern, text) == 0;
}

struct suppression *suppressions_match(const suppression_list *list, const struct finding *finding) {
    ARRAY_EACH (suppression, *list) {
        if (suppression->kind != FINDING_KIND_LIMIT && suppression->kind != finding->kind)
            continue;
        if (matches_id(suppression->pattern, finding_id(finding)) || strcmp(suppression->pattern, "*") == 0)
            return suppression;
        ARRAY_EACH (id, finding->dossier->former_ids)
            if (matches_id(suppression->pattern, *id))
                return suppression;
        ARRAY_EACH (citation, finding->citations)
            if (matches_citation(suppression->pattern, citation))
                return suppression;
    }
    return NULL;
}

void suppressions_free(suppression_list *list) {
    ARRAY_EACH (suppression, *list) {
        free(suppression->file);
        free(suppression->pattern);
    }
    ARRAY_FREE(*list);
}
