#include "checks/finding.h"

#include <strings.h>

#include "base/text.h"

// Beyond this a repeat is a finding like any other, so that none is ever hidden.
enum { REPEATS_MAX = 20000 };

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
        free(citation->place);
        free(citation->kernel);
        free(citation->stream);
        free(citation->operand);
        free(citation->kernel_file);
        stack_release(citation->stack);
    }
    ARRAY_FREE(finding->citations);
    string_list_free(&finding->diagram);
    finding->guessed = finding->needs_no_fix = false;
    finding->missing_wait = (struct missing_wait){0};
    finding->primary = 0;
    char **strings[] = {&finding->message, &finding->memory, &finding->why, &finding->fix};
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        free(*strings[i]);
        *strings[i] = NULL;
    }
}

// A repeat's key and leader lie side by side, and are hashed together.
struct finding *findings_repeat(const struct findings *findings, uint64_t key, uint64_t leader) {
    const uint64_t both[] = {key, leader};
    return TABLE_FIND(findings->repeats, both);
}

static struct finding *twin_of(const struct findings *findings, uint64_t key, uint64_t leader) {
    return leader ? findings_repeat(findings, key, leader) : TABLE_FIND(findings->table, key);
}

static void add(struct findings *findings, struct finding *finding) {
    if (finding->leader)
        HASH_ADD(hh, findings->repeats, key, sizeof finding->key + sizeof finding->leader, finding);
    else
        TABLE_ADD(findings->table, key, finding);
}

static void take_out(struct findings *findings, struct finding *finding) {
    if (finding->leader)
        HASH_DEL(findings->repeats, finding);
    else
        HASH_DEL(findings->table, finding);
}

bool findings_have(const struct findings *findings, uint64_t key, enum severity severity) {
    const struct finding *finding = TABLE_FIND(findings->table, key);
    return finding && finding->severity >= severity;
}

// A repeat of what is a finding anyway adds nothing.
bool findings_recount(struct findings *findings, uint64_t key, uint64_t leader, enum severity severity,
                      uint64_t count) {
    if (leader && findings_have(findings, key, severity))
        return true;
    struct finding *finding = twin_of(findings, key, leader);
    if (!finding || severity > finding->severity)
        return false;
    finding->count += count;
    return true;
}

struct finding *findings_count(struct findings *findings, struct sighting sighting) {
    if (findings_recount(findings, sighting.key, sighting.leader, sighting.severity, sighting.count))
        return NULL;
    struct finding *finding = twin_of(findings, sighting.key, sighting.leader);
    if (!finding && sighting.leader && HASH_COUNT(findings->repeats) >= REPEATS_MAX) {
        sighting.leader = 0;
        return findings_count(findings, sighting);
    }
    if (!finding) {
        finding = NEW(struct finding);
        finding->key = sighting.key;
        finding->leader = sighting.leader;
        add(findings, finding);
    }
    clear_wording(finding);
    finding->count += sighting.count;
    finding->kind = sighting.kind;
    finding->severity = sighting.severity;
    finding->shown_count = finding->shown_under = 0;
    finding->standing = STANDING_UNJUDGED;
    findings->unjudged++;
    findings->unshown++;
    return finding;
}

static void finding_free(struct finding *finding) {
    clear_wording(finding);
    ARRAY_FREE(finding->repeats);
    free(finding);
}

void findings_remove(struct findings *findings, struct finding *finding) {
    take_out(findings, finding);
    finding_free(finding);
}

// The finding is in no table.
static void merge_into(struct findings *findings, struct finding *finding) {
    struct finding *twin = twin_of(findings, finding->key, finding->leader);
    if (twin && twin->severity >= finding->severity) {
        twin->count += finding->count;
        finding_free(finding);
        return;
    }
    if (twin) {
        finding->count += twin->count;
        findings_remove(findings, twin);
    }
    add(findings, finding);
    findings->unjudged++;
    findings->unshown++;
}

void findings_move(struct findings *to, struct findings *from, struct finding *finding) {
    take_out(from, finding);
    merge_into(to, finding);
}

void findings_promote(struct findings *findings, struct finding *repeat) {
    if (findings_have(findings, repeat->key, repeat->severity)) {
        findings_remove(findings, repeat);
        return;
    }
    take_out(findings, repeat);
    repeat->leader = 0;
    repeat->standing = STANDING_UNJUDGED;
    merge_into(findings, repeat);
}

void findings_promote_leaderless(struct findings *findings, const struct process_identity *process) {
    HASH_EACH (repeat, findings->repeats)
        if ((!process || repeat->process == process) && !findings_have(findings, repeat->leader, SEVERITY_NOTE))
            findings_promote(findings, repeat);
}

void findings_free(struct findings *findings) {
    TABLE_FREE(findings->table, finding_free);
    TABLE_FREE(findings->repeats, finding_free);
    dossiers_free(&findings->dossiers);
}

size_t finding_start_in(const struct finding *finding, const struct stack *stack) {
    enum chooser strongest = CHOOSER_UNKNOWN;
    ARRAY_EACH (citation, finding->citations)
        strongest = citation->stack->site.chooser > strongest ? citation->stack->site.chooser : strongest;
    return stack_start(stack, strongest);
}

name_list finding_tests(const struct finding *finding) {
    name_list tests = {0};
    const char *cited = NULL;
    ARRAY_EACH (citation, finding->citations)
        if (!cited ||
            (citation == &finding->citations.items[finding->primary] && citation_test(finding, citation).name))
            cited = citation_test(finding, citation).name;
    if (cited)
        ARRAY_PUSH(tests, cited);
    ARRAY_EACH (test, finding->dossier->tests)
        if (!cited || strcmp(*test, cited) != 0)
            ARRAY_PUSH(tests, *test);
    return tests;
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
