#include "symbols/names.h"

#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

char *name_demangle(const char *name) {
    int status;
    char *demangled = starts_with(name, "_Z") ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    // These tags say nothing to a reader, and Numba's run to hundreds of characters.
    for (char *tag = demangled, *end; tag && (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end + 1) + 1);
    return demangled ? demangled : alloc_string(name);
}

static int nesting_change(char c) {
    return c == '(' || c == '<' || c == '{' || c == '[' ? 1 : c == ')' || c == '>' || c == '}' || c == ']' ? -1 : 0;
}

// The parenthesis that opens the parameter list, which only qualifiers and clone marks may follow.
static const char *parameter_list(const char *name) {
    const char *close = strrchr(name, ')');
    if (!close || strpbrk(close, ":>}"))
        return NULL;
    int depth = 0;
    for (size_t at = (size_t)(close - name) + 1; at-- > 0;) {
        depth += (name[at] == ')') - (name[at] == '(');
        if (depth == 0)
            return name + at;
    }
    return NULL;
}

// The position after the last `separator` that is outside all brackets.
static const char *after_last(const char *start, const char *end, char separator) {
    const char *found = start;
    int depth = 0;
    for (const char *at = start; at < end && (depth || !starts_with(at, "operator")); at++) {
        depth += nesting_change(*at);
        if (depth == 0 && *at == separator)
            found = at + 1;
    }
    return found;
}

struct name_part name_qualified(const char *demangled) {
    const char *end = parameter_list(demangled);
    end = end ? end : demangled + strlen(demangled);
    // Only a template function has its return type spelt out.
    const char *start = end > demangled && end[-1] == '>' ? after_last(demangled, end, ' ') : demangled;
    return (struct name_part){start, (int)(end - start)};
}

struct name_part name_identifier(const char *demangled) {
    struct name_part name = name_qualified(demangled);
    const char *end = name.start + name.length, *start = after_last(name.start, end, ':');
    const char *arguments = memchr(start, '<', (size_t)(end - start));
    return (struct name_part){start, (int)((arguments ? arguments : end) - start)};
}

size_t name_parameters(const char *demangled, struct name_part *parameters, size_t capacity) {
    const char *open = parameter_list(demangled), *close = strrchr(demangled, ')');
    size_t count = 0;
    int depth = 0;
    if (!open || open + 1 == close)
        return 0;
    for (const char *start = open + 1, *at = start; at <= close; at++) {
        if (at == close || (depth == 0 && *at == ',')) {
            if (count < capacity)
                parameters[count] = (struct name_part){start, (int)(at - start)};
            count++;
            start = at + 1 + (at[1] == ' ');
        }
        depth += nesting_change(*at);
    }
    return count;
}
