#include "live/codelets/names.h"

#include <fnmatch.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

#define ANONYMOUS "(anonymous namespace)::"

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

// Where the bracket that closes at `end` opens; 0 if it never does.
static size_t opening_of(const char *text, size_t end, char open) {
    int depth = 0;
    for (size_t at = end; at > 0; at--) {
        depth += (text[at] == text[end]) - (text[at] == open);
        if (depth == 0)
            return at;
    }
    return 0;
}

static void cut(char *from, const char *to) {
    memmove(from, to, strlen(to) + 1);
}

static void drop_what_users_do_not_write(char *name) {
    for (char *scope; (scope = strstr(name, ANONYMOUS));)
        cut(scope, scope + strlen(ANONYMOUS));
    for (char *tag; (tag = strstr(name, "[abi:")) && strchr(tag, ']');)
        cut(tag, strchr(tag, ']') + 1);
}

static size_t length_before_parameters(const char *signature) {
    const char *close = strrchr(signature, ')');
    size_t open = close ? opening_of(signature, (size_t)(close - signature), '(') : 0;
    return open ? open : strlen(signature);
}

// Only a template's symbol has a return type, which ends at the last space outside brackets.
static void drop_return_type(char *signature) {
    size_t end = length_before_parameters(signature), start = 0;
    if (end == 0 || signature[end - 1] != '>')
        return;
    int depth = 0;
    for (size_t at = 0; at < end && !starts_with(signature + at, "operator"); at++) {
        depth += !!strchr("<({", signature[at]) - !!strchr(">)}", signature[at]);
        if (signature[at] == ' ' && depth == 0 && !starts_with(signature + at, " const::"))
            start = at + 1;
    }
    cut(signature, signature + start);
}

bool function_names_init(struct function_names *names, const char *symbol) {
    if (!symbol[0] || strstr(symbol, ".cold"))
        return false;
    // The compiler's specialised copies have a suffix after a dot, and versioned symbols after an at sign.
    names->linked = alloc_format("%.*s", (int)strcspn(symbol, ".@"), symbol);
    names->signature = starts_with(symbol, "_Z") ? __cxa_demangle(names->linked, NULL, NULL, NULL) : NULL;
    if (!names->signature)
        names->signature = alloc_string(names->linked);
    drop_what_users_do_not_write(names->signature);
    drop_return_type(names->signature);

    size_t length = length_before_parameters(names->signature);
    names->qualified = alloc_format("%.*s", (int)length, names->signature);
    size_t arguments = ends_with(names->qualified, ">") ? opening_of(names->qualified, length - 1, '<') : 0;
    names->plain = alloc_format("%.*s", (int)(arguments ? arguments : length), names->qualified);
    return true;
}

void function_names_free(struct function_names *names) {
    free(names->linked);
    free(names->signature);
    free(names->qualified);
    free(names->plain);
}

static bool equal_but_for_spaces(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

// A star among parameters is a pointer, so signatures are not globbed.
bool function_names_match(const struct function_names *names, const char *pattern) {
    char *wanted = alloc_string(pattern);
    drop_what_users_do_not_write(wanted);
    bool matches = strcmp(wanted, names->linked) == 0 || equal_but_for_spaces(wanted, names->signature) ||
                   equal_but_for_spaces(wanted, names->qualified) || fnmatch(wanted, names->qualified, 0) == 0 ||
                   fnmatch(wanted, names->plain, 0) == 0;
    free(wanted);
    return matches;
}
