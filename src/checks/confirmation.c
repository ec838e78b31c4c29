#include "checks/confirmation.h"

#include "base/text.h"

struct kernel_tally *pass_kernel(struct pass *pass, const char *name) {
    struct kernel_tally *tally;
    HASH_FIND_STR(pass->kernels, name, tally);
    if (!tally) {
        tally = NEW(struct kernel_tally);
        tally->name = alloc_string(name);
        HASH_ADD_STR(pass->kernels, name, tally);
    }
    return tally;
}

string_list confirmation_kernels(const struct confirmation *confirmation) {
    string_list names = {0};
    HASH_EACH (tally, confirmation->first.kernels)
        if (tally->in_question)
            ARRAY_PUSH(names, tally->name);
    return names;
}

// A guess may vanish just because the second run never got there. Autotuning picks other kernels from run to run,
// so this is asked of each guess's own kernels.
static bool was_repeated(struct confirmation *confirmation, const struct finding *guess) {
    ARRAY_EACH (name, guess->guessed_kernels)
        if (pass_kernel(&confirmation->second, *name)->launches < pass_kernel(&confirmation->first, *name)->launches)
            return false;
    return true;
}

static void keep_guess(struct finding *guess, const char *reason) {
    char *why = alloc_format("%s. --confirm could not settle it: %s", guess->why, reason);
    free(guess->why);
    guess->why = why;
}

static void tally_free(struct kernel_tally *tally) {
    free(tally->name);
    free(tally);
}

static void pass_free(struct pass *pass) {
    findings_free(&pass->findings);
    coverage_free(&pass->coverage);
    TABLE_FREE(pass->kernels, tally_free);
}

char *confirmation_conclude(struct confirmation *confirmation, struct findings *findings, struct coverage *coverage) {
    struct findings *first = &confirmation->first.findings, *second = &confirmation->second.findings;
    const char *difference = confirmation->difference;
    uint64_t guesses = 0, cleared = 0, proven = 0;
    HASH_EACH (finding, first->table) {
        struct finding *again = TABLE_FIND(second->table, finding->key);
        bool guessed = finding->guessed_kernels.count && finding->severity == SEVERITY_WARNING;
        bool replaced = again && again->severity >= finding->severity;
        bool settled =
            guessed && !replaced && confirmation->rerun && !difference && was_repeated(confirmation, finding);
        guesses += guessed;
        cleared += settled;
        proven += guessed && again && again->severity == SEVERITY_ERROR;
        if (settled || (guessed && replaced))
            continue;
        if (guessed)
            keep_guess(finding, difference ? difference : "the second run launched its kernel less often");
        if (again && again->severity > finding->severity)
            continue;
        if (again)
            findings_remove(second, again);
        findings_move(findings, first, finding);
    }
    HASH_EACH (finding, second->table)
        findings_move(findings, second, finding);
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
    free(confirmation->difference);
    *confirmation = (struct confirmation){0};
    return outcome.chars;
}
