#include "live/ctest.h"

#include <ctype.h>
#include <libgen.h>

#include "base/array.h"
#include "base/files.h"
#include "base/text.h"
#include "checks/finding.h"
#include "trace/schema.h"

struct search {
    string_list command;
    char *name;
    bool is_ambiguous;
};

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

static bool are_one_command(char *const *words, char *const *others, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (strcmp(words[i], others[i]) != 0)
            return false;
    return strcmp(path_basename(words[0]), path_basename(others[0])) == 0;
}

// A launcher such as env may have left the front of the command, or a script's interpreter have joined it.
static bool fits(const string_list *test, const string_list *command) {
    size_t listed = test->count ? test->count - 1 : 0, common = listed < command->count ? listed : command->count;
    return common &&
           are_one_command(test->items + test->count - common, command->items + command->count - common, common);
}

static void search_file(struct search *search, const char *path) {
    static const char opening[] = "add_test(", spaces[] = " \t\r\n";
    char *text = file_read_text(path);
    for (const char *at = text; at && (at = strstr(at, opening));) {
        string_list test = {0};
        for (at += strlen(opening); *(at += strspn(at, spaces)) && *at != ')';)
            ARRAY_PUSH(test, read_word(&at));
        if (fits(&test, &search->command)) {
            search->is_ambiguous |= search->name && strcmp(search->name, test.items[0]) != 0;
            search->name = search->name ? search->name : alloc_string(test.items[0]);
        }
        string_list_free(&test);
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

char *ctest_name_of(const struct test_record *record) {
    struct search search = {0};
    struct strings strings = record_strings(&record->head);
    const char *directory = strings_next(&strings);
    for (const char *word; *(word = strings_next(&strings));)
        ARRAY_PUSH(search.command, alloc_string(word));
    search_directory(&search, directory);
    char *program = alloc_string(search.command.count ? search.command.items[0] : "");
    if (!search.name && *program == '/')
        search_directory(&search, dirname(program));
    free(program);
    string_list_free(&search.command);
    if (search.is_ambiguous)
        free(search.name);
    return search.is_ambiguous ? NULL : search.name;
}
