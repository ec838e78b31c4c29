// Small text files as people save them, and places in the file system.
#pragma once

#include <glob.h>
#include <stdbool.h>

// The file as UTF-8 without a byte order mark, to free; or NULL with errno set. UTF-16 is converted.
// A file that holds a zero byte is no text, and gives EILSEQ.
char *file_read_text(const char *path);
// Like mkdir -p. Returns false with errno set.
bool folder_create(const char *path);
// The top of the repository that holds the working directory, or else that directory. The caller frees it.
char *repository_root(void);

// Declares `name` as the zero-terminated text of a file of the source tree.
#define EMBED_TEXT(name, path)                                                                      \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ": .incbin \"" path \
            "\"\n.byte 0\n.popsection");                                                            \
    extern const char(name)[] __attribute__((visibility("hidden")))
// The paths below `folder`, whose name is taken as it is, that match a pattern of glob's with braces. Free with
// globfree.
glob_t paths_matching(const char *folder, const char *pattern);
// The folder above that of the running executable. The caller frees it.
char *installation_prefix(void);

// For paths_matching: the folders of Python's packages below a prefix.
#define PYTHON_PACKAGES "{lib,lib64,local/lib}/python*/{site,dist}-packages/"
