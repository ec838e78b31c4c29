#include "checks/confirmation.h"

#include "base/text.h"

struct kernel_name {
    char *mangled;
    UT_hash_handle hh;
};

void pass_question(struct pass *pass, const char *mangled) {
    struct kernel_name *name;
    HASH_FIND_STR(pass->in_question, mangled, name);
    if (!name) {
        name = NEW(struct kernel_name);
        name->mangled = alloc_string(mangled);
        HASH_ADD_STR(pass->in_question, mangled, name);
    }
}

string_list confirmation_kernels(const struct confirmation *confirmation) {
    string_list names = {0};
    HASH_EACH (name, confirmation->first.in_question)
        ARRAY_PUSH(names, name->mangled);
    return names;
}

static void keep_guess(struct finding *guess, const char *reason) {
    char *why = alloc_format("%s. --confirm could not settle it: %s", guess->why, reason);
    free(guess->why);
    guess->why = why;
}

static void name_free(struct kernel_name *name) {
    free(name->mangled);
    free(name);
}

static void pass_free(struct pass *pass) {
    findings_free(&pass->findings);
    coverage_free(&pass->coverage);
    TABLE_FREE(pass->in_question, name_free);
}

static bool was_met(const struct findings *findings, const struct finding *finding) {
    return findings_have(findings, finding->key, SEVERITY_NOTE) ||
           findings_repeat(findings, finding->key, finding->leader);
}

static bool is_guess(const struct finding *finding) {
    return finding->guessed && finding->severity == SEVERITY_WARNING;
}

// The second run speaks for a guess that it met again, and for all else that it saw too.
static void move_repeats(struct confirmation *confirmation, struct findings *findings) {
    struct findings *first = &confirmation->first.findings, *second = &confirmation->second.findings;
    bool trusted = confirmation->rerun && !confirmation->difference;
    HASH_EACH (repeat, first->repeats) {
        const struct finding *again = findings_repeat(second, repeat->key, repeat->leader);
        if (!(again && again->severity >= repeat->severity) &&
            !(trusted && is_guess(repeat) && was_met(&confirmation->unmeasured.findings, repeat)))
            findings_move(findings, first, repeat);
    }
    HASH_EACH (repeat, second->repeats)
        findings_move(findings, second, repeat);
}

char *confirmation_conclude(struct confirmation *confirmation, struct findings *findings, struct coverage *coverage) {
    struct findings *first = &confirmation->first.findings, *second = &confirmation->second.findings;
    const char *difference = confirmation->difference;
    uint64_t guesses = 0, cleared = 0, proven = 0;
    HASH_EACH (finding, first->table) {
        struct finding *again = TABLE_FIND(second->table, finding->key);
        bool guessed = is_guess(finding);
        bool replaced = again && again->severity >= finding->severity;
        bool settled = guessed && !replaced && confirmation->rerun && !difference &&
                       TABLE_FIND(confirmation->unmeasured.findings.table, finding->key);
        guesses += guessed;
        cleared += settled;
        proven += guessed && again && again->severity == SEVERITY_ERROR;
        if (settled || (guessed && replaced))
            continue;
        if (guessed)
            keep_guess(finding, difference ? difference : "in the second run the two did not meet");
        if (again && again->severity > finding->severity)
            continue;
        if (again)
            findings_remove(second, again);
        findings_move(findings, first, finding);
    }
    HASH_EACH (finding, second->table)
        findings_move(findings, second, finding);
    move_repeats(confirmation, findings);
    findings_promote_leaderless(findings, NULL);
    coverage_add(coverage,
                 confirmation->rerun && !difference ? &confirmation->second.coverage : &confirmation->first.coverage);

    struct text outcome = {0};
    if (difference) {
        text_add(&outcome, "--confirm: %s, so the first run's guesses stand", difference);
    } else if (confirmation->rerun) {
        text_add(&outcome, "--confirm ran the program twice; of ");
        text_add_count(&outcome, guesses, "guess", "guesses");
        text_add(&outcome, ", %zu proved true and %zu false", (size_t)proven, (size_t)cleared);
    }
    pass_free(&confirmation->first);
    pass_free(&confirmation->second);
    pass_free(&confirmation->unmeasured);
    free(confirmation->difference);
    *confirmation = (struct confirmation){0};
    return outcome.chars;
}
