#include "live/ctest.h"

#include <ctype.h>
#include <libgen.h>

#include "base/array.h"
#include "base/files.h"
#include "base/text.h"
#include "trace/schema.h"

typedef ARRAY(char *) word_list;

struct search {
    word_list command;
    char *name;
    bool is_ambiguous;
};

static void words_free(word_list *words) {
    ARRAY_EACH (word, *words)
        free(*word);
    ARRAY_FREE(*words);
}

// One argument in CMake's language: in long brackets, in quotes, or bare. Moves `*rest` past it.
static char *read_word(const char **rest) {
    const char *at = *rest;
    size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at == '[' && at[level + 1] == '[') {
        char *close = alloc_format("]%.*s]", (int)level, at + 1);
        const char *start = at + level + 2, *end = strstr(start, close);
        *rest = end ? end + strlen(close) : start + strlen(start);
        free(close);
        return alloc_format("%.*s", (int)((end ? end : *rest) - start), start);
    }
    struct text word = {0};
    bool quoted = *at == '"';
    for (at += quoted; *at && (quoted ? *at != '"' : *at != ')' && !isspace((unsigned char)*at)); at++) {
        at += *at == '\\' && at[1];
        text_add_bytes(&word, at, 1);
    }
    *rest = at + (quoted && *at);
    return text_take(&word);
}

// A launcher such as mpiexec may come first, and may have found the program by another path.
static bool ends_with_command(const word_list *test, const word_list *command) {
    if (test->count <= command->count)
        return false;
    char *const *words = test->items + test->count - command->count;
    for (size_t i = 1; i < command->count; i++)
        if (strcmp(words[i], command->items[i]) != 0)
            return false;
    return strcmp(path_basename(words[0]), path_basename(command->items[0])) == 0;
}

static void search_file(struct search *search, const char *path) {
    static const char opening[] = "add_test(", spaces[] = " \t\r\n";
    char *text = file_read_text(path);
    for (const char *at = text; at && (at = strstr(at, opening));) {
        word_list test = {0};
        for (at += strlen(opening); *(at += strspn(at, spaces)) && *at != ')';)
            ARRAY_PUSH(test, read_word(&at));
        if (ends_with_command(&test, &search->command)) {
            search->is_ambiguous |= search->name && strcmp(search->name, test.items[0]) != 0;
            search->name = search->name ? search->name : alloc_string(test.items[0]);
        }
        words_free(&test);
    }
    free(text);
}

// gtest_discover_tests and its like list theirs in files of their own.
static void search_directory(struct search *search, const char *directory) {
    glob_t files = paths_matching(directory, "{CTestTestfile,*_tests*}.cmake");
    for (size_t i = 0; i < files.gl_pathc; i++)
        search_file(search, files.gl_pathv[i]);
    globfree(&files);
}

char *ctest_name_of(const struct process_record *process, const char *directory) {
    struct search search = {0};
    struct strings strings = record_strings(&process->head);
    strings_next(&strings);
    while (search.command.count < process->argument_count && strings.next < strings.end)
        ARRAY_PUSH(search.command, alloc_string(strings_next(&strings)));
    if (search.command.count)
        search_directory(&search, directory);
    char *program = alloc_string(search.command.count ? search.command.items[0] : "");
    if (!search.name && *program == '/')
        search_directory(&search, dirname(program));
    free(program);
    words_free(&search.command);
    if (search.is_ambiguous)
        free(search.name);
    return search.is_ambiguous ? NULL : search.name;
}
