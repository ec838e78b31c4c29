#include "base/files.h"

#include <errno.h>
#include <iconv.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

enum { TEXT_SIZE_MAX = 1 << 30 };

static bool convert_utf16(struct text *text) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return false;
    size_t left = text->length, capacity = 2 * left, room = capacity;
    char *converted = alloc_zeroed(capacity + 1), *from = text->chars, *to = converted;
    bool done = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    free(text->chars);
    *text = (struct text){converted, capacity - room, capacity + 1};
    return done;
}

char *file_read_text(const char *path) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    struct text text = {0};
    char block[BUFSIZ];
    text_add_bytes(&text, "", 0);
    for (size_t size; text.length < TEXT_SIZE_MAX && (size = fread(block, 1, sizeof block, file));)
        text_add_bytes(&text, block, size);
    int cause = ferror(file) ? errno : text.length >= TEXT_SIZE_MAX ? EFBIG : 0;
    fclose(file);
    bool utf16 = starts_with(text.chars, "\xff\xfe") || starts_with(text.chars, "\xfe\xff");
    if (!cause && ((utf16 && !convert_utf16(&text)) || strlen(text.chars) != text.length))
        cause = EILSEQ;
    char *result = cause ? NULL : alloc_string(text.chars + (starts_with(text.chars, byte_order_mark) ? 3 : 0));
    free(text.chars);
    errno = cause;
    return result;
}

bool folder_create(const char *path) {
    char *partial = alloc_string(path);
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(partial, ACCESSPERMS);
        *slash = '/';
    }
    free(partial);
    struct stat status;
    if (mkdir(path, ACCESSPERMS) == 0)
        return true;
    if (errno == EEXIST && stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        errno = ENOTDIR;
    return errno == EEXIST;
}

char *repository_root(void) {
    char *directory = getcwd(NULL, 0);
    for (size_t length = directory ? strlen(directory) : 0; length > 1; length--) {
        if (directory[length] != '/' && directory[length] != '\0')
            continue;
        char *marker = alloc_format("%.*s/.git", (int)length, directory);
        bool found = access(marker, F_OK) == 0;
        free(marker);
        if (found) {
            directory[length] = '\0';
            break;
        }
    }
    return directory ? directory : alloc_string("");
}

glob_t paths_matching(const char *folder, const char *pattern) {
    struct text whole = {0};
    glob_t matches = {0};
    for (; *folder; folder++)
        text_add(&whole, "%s%c", strchr("\\*?[]{},", *folder) ? "\\" : "", *folder);
    text_add(&whole, "/%s", pattern);
    glob(whole.chars, GLOB_BRACE, NULL, &matches);
    free(whole.chars);
    return matches;
}

char *installation_prefix(void) {
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return alloc_string("");
    return alloc_string(dirname(dirname(path)));
}
