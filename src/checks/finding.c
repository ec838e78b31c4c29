#include "checks/finding.h"

#include <strings.h>

#include "base/text.h"

#define NAME_KIND(symbol, name) name,
const char *const finding_kind_names[FINDING_KIND_LIMIT] = {FINDING_KINDS(NAME_KIND)};
const char *const severity_names[SEVERITY_LIMIT] = {"note", "warning", "error"};

static size_t index_of(const char *name, const char *const *names, size_t count) {
    size_t index = 0;
    while (index < count && strcasecmp(name, names[index]) != 0)
        index++;
    return index;
}

enum finding_kind finding_kind_named(const char *name) {
    return index_of(name, finding_kind_names, FINDING_KIND_LIMIT);
}

enum severity severity_named(const char *name) {
    return index_of(name, severity_names, SEVERITY_LIMIT);
}

void string_list_free(string_list *list) {
    ARRAY_EACH (string, *list)
        free(*string);
    ARRAY_FREE(*list);
}

static void clear_wording(struct finding *finding) {
    ARRAY_EACH (citation, finding->citations) {
        free(citation->role);
        free(citation->call);
        free(citation->kernel);
        free(citation->stream);
        free(citation->kernel_file);
        stack_release(citation->stack);
    }
    ARRAY_FREE(finding->citations);
    string_list_free(&finding->diagram);
    finding->guessed = false;
    finding->primary = 0;
    char **strings[] = {&finding->message, &finding->memory, &finding->why, &finding->fix};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        free(*strings[i]);
        *strings[i] = NULL;
    }
}

struct finding *findings_count(struct findings *findings, uint64_t key, enum finding_kind kind, enum severity severity,
                               uint64_t count, bool *fresh) {
    struct finding *finding = TABLE_FIND(findings->table, key);
    *fresh = !finding || severity > finding->severity;
    if (!finding) {
        finding = NEW(struct finding);
        finding->key = key;
        TABLE_ADD(findings->table, key, finding);
    }
    finding->count += count;
    if (*fresh) {
        clear_wording(finding);
        finding->kind = kind;
        finding->severity = severity;
        finding->shown_count = 0;
        finding->standing = STANDING_UNJUDGED;
        findings->unjudged++;
        findings->unshown++;
    }
    return finding;
}

static void finding_free(struct finding *finding) {
    clear_wording(finding);
    free(finding);
}

void findings_remove(struct findings *findings, struct finding *finding) {
    HASH_DEL(findings->table, finding);
    finding_free(finding);
}

void findings_move(struct findings *to, struct findings *from, struct finding *finding) {
    struct finding *twin = TABLE_FIND(to->table, finding->key);
    if (twin && twin->severity >= finding->severity) {
        twin->count += finding->count;
        findings_remove(from, finding);
        return;
    }
    if (twin) {
        finding->count += twin->count;
        findings_remove(to, twin);
    }
    HASH_DEL(from->table, finding);
    TABLE_ADD(to->table, key, finding);
    to->unjudged++;
    to->unshown++;
}

void findings_free(struct findings *findings) {
    TABLE_FREE(findings->table, finding_free);
}

uint64_t finding_key(const char *family, uint64_t site, uint64_t other_site) {
    uint64_t low = site < other_site ? site : other_site, high = site < other_site ? other_site : site;
    return hash_word(hash_word(hash_word(hash_string(0, family), low), high), 0);
}

char *finding_message(const struct finding *finding) {
    struct text text = {0};
    text_add(&text, "%s", finding->message);
    if (finding->kind == FINDING_PAGEABLE_ASYNC_COPY) {
        text_add(&text, "; the host was blocked for ");
        text_add_duration(&text, finding->blocked);
    }
    return text_take(&text);
}
