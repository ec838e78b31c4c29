#include "kernel/image/module.h"

#include "base/array.h"
#include "base/table.h"
#include "base/text.h"
#include "kernel/ptx/lexer.h"

struct span {
    const char *start, *end;
};

struct item {
    struct token name;
    struct span
        heading; // a variable without its initialiser, unless it is a string literal; or a function without its body
    struct span body;
    bool is_kernel, is_function;
    unsigned slice; // the last one that took it
    UT_hash_handle hh;
};

struct source_file {
    uint64_t number;
    struct token path;
    unsigned slice;
    UT_hash_handle hh;
};

struct module_index {
    struct text preamble;
    unsigned architecture, slices;
    struct item *items;
    struct source_file *files;
};

static struct item *find_item(struct module_index *index, const char *name, size_t length) {
    struct item *item;
    HASH_FIND(hh, index->items, name, length, item);
    return item;
}

static void add_item(struct module_index *index, struct item item) {
    struct item *known = find_item(index, item.name.text, item.name.length);
    if (!known) {
        known = alloc_copy(&item, sizeof item);
        HASH_ADD_KEYPTR(hh, index->items, item.name.text, item.name.length, known);
    } else if (item.body.start) {
        known->heading = item.heading;
        known->body = item.body;
    }
}

static void index_declaration(struct module_index *index, struct lexer *lexer) {
    struct item item = {.heading.start = lexer->token.text};
    bool initialised = false;
    for (int parentheses = 0; !lexer_accept(lexer, ';');) {
        if (lexer->token.kind == TOKEN_END)
            return;
        if (lexer->token.kind == '{') {
            struct span block = {.start = lexer->token.text};
            if (!(block.end = lexer_skip_block(lexer)))
                return;
            // printf's format says which strings it reads.
            if (initialised && item.name.text && starts_with(item.name.text, PTX_STRING_LITERAL))
                item.heading.end = block.end;
            if (initialised)
                continue;
            item.body = block;
            break;
        }
        struct token token = lexer_take(lexer);
        if (token_is(token, ".pragma") && item.is_function) { // its semicolon does not end the heading
            lexer_accept(lexer, TOKEN_STRING);
            lexer_accept(lexer, ';');
            continue;
        }
        initialised |= token.kind == '=';
        parentheses += (token.kind == '(') - (token.kind == ')');
        item.is_kernel |= token_is(token, ".entry");
        item.is_function |= item.is_kernel || token_is(token, ".func");
        if (!item.name.text && !parentheses && token_is_name(token))
            item.name = token;
        if (!initialised)
            item.heading.end = token.text + token.length;
    }
    if (item.name.text && item.heading.end && (item.is_function || !item.body.start))
        add_item(index, item);
}

static void index_file(struct module_index *index, struct lexer *lexer) {
    struct source_file file = {0};
    lexer_take(lexer);
    if (token_number(lexer_take(lexer), &file.number) && lexer->token.kind == TOKEN_STRING &&
        lexer->token.length >= 2 && !TABLE_FIND(index->files, file.number)) {
        file.path = lexer_take(lexer);
        struct source_file *added = alloc_copy(&file, sizeof file);
        TABLE_ADD(index->files, number, added);
    }
    lexer_skip_line(lexer);
}

static void index_preamble(struct module_index *index, struct lexer *lexer) {
    do {
        struct token token = lexer_take(lexer);
        if (token.length > 3 && memcmp(token.text, "sm_", 3) == 0) {
            index->architecture = 0;
            for (size_t i = 3; i < token.length && token.text[i] >= '0' && token.text[i] <= '9'; i++)
                index->architecture = index->architecture * 10 + (unsigned)(token.text[i] - '0');
        }
        text_add_bytes(&index->preamble, token.text, token.length);
        text_add_bytes(&index->preamble, lexer->token.starts_line ? "\n" : " ", 1);
    } while (!lexer->token.starts_line && !token_is_directive(lexer->token));
}

struct module_index *module_index_build(const char *text, size_t size) {
    struct module_index *index = NEW(struct module_index);
    for (struct lexer lexer = lexer_start(text, size); lexer.token.kind != TOKEN_END;) {
        struct token token = lexer.token;
        if (token_is(token, ".version") || token_is(token, ".target") || token_is(token, ".address_size"))
            index_preamble(index, &lexer);
        else if (token_is(token, ".file"))
            index_file(index, &lexer);
        else
            index_declaration(index, &lexer);
    }
    return index;
}

void module_index_free(struct module_index *index) {
    if (!index)
        return;
    TABLE_FREE(index->items, free);
    TABLE_FREE(index->files, free);
    free(index->preamble.chars);
    free(index);
}

size_t module_index_memory(const struct module_index *index) {
    return HASH_COUNT(index->items) * sizeof(struct item) + HASH_COUNT(index->files) * sizeof(struct source_file);
}

unsigned module_architecture(const struct module_index *index) {
    return index->architecture;
}

struct slice {
    struct module_index *index;
    ARRAY(struct item *) items;
    ARRAY(struct source_file *) files;
};

static void need_item(struct slice *slice, struct item *item) {
    if (item && item->slice != slice->index->slices) {
        item->slice = slice->index->slices;
        ARRAY_PUSH(slice->items, item);
    }
}

static void need_file(struct slice *slice, struct token number_token) {
    uint64_t number;
    struct source_file *file = token_number(number_token, &number) ? TABLE_FIND(slice->index->files, number) : NULL;
    if (file && file->slice != slice->index->slices) {
        file->slice = slice->index->slices;
        ARRAY_PUSH(slice->files, file);
    }
}

// Copies the tokens, and notes what they refer to.
static void copy_span(struct slice *slice, struct span span, struct text *out) {
    struct lexer lexer = lexer_start(span.start, (size_t)(span.end - span.start));
    while (lexer.token.kind != TOKEN_END) {
        struct token token = lexer_take(&lexer);
        if (token_is(token, "function_name")) { // points into a debug section
            while (!lexer.token.starts_line && lexer_take(&lexer).kind != ',')
                continue;
            continue;
        }
        if (token_is(token, ".loc") || token_is(token, "inlined_at"))
            need_file(slice, lexer.token);
        else if (token_is_name(token) && token.text[0] != '%')
            need_item(slice, find_item(slice->index, token.text, token.length));
        if (token.follows_space)
            text_add_bytes(out, token.starts_line ? "\n" : " ", 1);
        text_add_bytes(out, token.text, token.length);
    }
}

static void add_file_line(struct text *out, const struct source_file *file, const char *directory) {
    char *path = alloc_format("%.*s", (int)(file->path.length - 2), file->path.text + 1);
    text_add(out, ".file %llu \"%s\"\n", (unsigned long long)file->number,
             directory ? path_below(path, directory) : path);
    free(path);
}

char *module_slice(struct module_index *index, const char *kernel, const char *directory) {
    struct item *entry = find_item(index, kernel, strlen(kernel));
    if (!entry || !entry->is_kernel || !entry->body.start)
        return NULL;
    struct slice slice = {.index = index};
    struct text out = {0}, definitions = {0};
    index->slices++;
    if (index->preamble.length)
        text_add_bytes(&out, index->preamble.chars, index->preamble.length);
    need_item(&slice, entry);
    for (size_t i = 0; i < slice.items.count; i++) {
        struct item *item = slice.items.items[i];
        if (item != entry) {
            copy_span(&slice, item->heading, &out);
            text_add(&out, ";\n");
        }
        if (item->body.start) {
            copy_span(&slice, item->heading, &definitions);
            text_add(&definitions, "\n");
            copy_span(&slice, item->body, &definitions);
            text_add(&definitions, "\n");
        }
    }
    text_add_bytes(&out, definitions.chars, definitions.length);
    ARRAY_EACH (file, slice.files)
        add_file_line(&out, *file, directory);
    free(definitions.chars);
    ARRAY_FREE(slice.items);
    ARRAY_FREE(slice.files);
    return text_take(&out);
}
