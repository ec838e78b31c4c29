#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

static char *room_for(struct text *text, size_t size) {
    text->chars = array_with_room(text->chars, &text->capacity, text->length + size + 1, 1);
    return text->chars + text->length;
}

void text_add(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (size < 0)
        return;
    va_start(arguments, format);
    vsnprintf(room_for(text, (size_t)size), (size_t)size + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)size;
}

void text_add_bytes(struct text *text, const char *bytes, size_t size) {
    char *end = room_for(text, size);
    if (size)
        memcpy(end, bytes, size);
    end[size] = '\0';
    text->length += size;
}

// The length of the printable UTF-8 character at `bytes`, or 0.
static size_t printable_length(const unsigned char *bytes) {
    static const uint32_t smallest[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code >= smallest[length] && code <= 0x10ffff && !reserved ? length : 0;
}

void text_add_printable(struct text *text, const char *string) {
    while (*string) {
        size_t length = printable_length((const unsigned char *)string);
        if (length)
            text_add_bytes(text, string, length);
        else
            text_add(text, "\\x%02x", (unsigned char)*string);
        string += length ? length : 1;
    }
}

void text_add_size(struct text *text, uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < 1024) {
        text_add_count(text, bytes, "byte", "bytes");
        return;
    }
    size_t unit = 0;
    uint64_t scale = 1024;
    for (; unit + 1 < COUNT_OF(units) && bytes / scale >= 1024; unit++)
        scale *= 1024;
    text_add(text, "%.*f %s", bytes % scale != 0, (double)bytes / (double)scale, units[unit]);
}

void text_add_duration(struct text *text, uint64_t nanoseconds) {
    if (nanoseconds < 1000000)
        text_add(text, "%.0f us", (double)nanoseconds / 1e3);
    else if (nanoseconds < 1000000000)
        text_add(text, "%.1f ms", (double)nanoseconds / 1e6);
    else
        text_add(text, "%.1f s", (double)nanoseconds / 1e9);
}

void text_add_count(struct text *text, uint64_t count, const char *one, const char *many) {
    text_add(text, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

char *text_take(struct text *text) {
    char *chars = text->chars ? text->chars : alloc_string("");
    *text = (struct text){0};
    return chars;
}

bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *string, const char *suffix) {
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

const char *path_below(const char *path, const char *directory) {
    size_t length = directory ? strlen(directory) : 0;
    if (length > 1 && strncmp(path, directory, length) == 0 && path[length] == '/')
        path += length + 1;
    while (starts_with(path, "./"))
        path += 2;
    return path;
}

const char *path_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool terminal_takes_escapes(void) {
    const char *terminal = getenv("TERM");
    return !terminal || strcmp(terminal, "dumb") != 0;
}
