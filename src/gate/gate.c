#include "gate/gate.h"

#include <strings.h>

// A severity takes in the graver ones: nobody wants to fail on warnings and pass errors.
static bool add_failure(struct failure_policy *policy, const char *word) {
    enum severity severity = severity_named(word);
    enum finding_kind kind = finding_kind_named(word);
    if (severity != SEVERITY_LIMIT)
        memset(policy->severities + severity, true, SEVERITY_LIMIT - severity);
    else if (kind != FINDING_KIND_LIMIT)
        policy->kinds[kind] = true;
    else if (strcasecmp(word, "blind-spot") == 0)
        policy->blind_spots = true;
    else
        return false;
    return true;
}

char *failure_policy_parse(struct failure_policy *policy, const char *list) {
    static const char separators[] = ", \t\r\n";
    char *copy = alloc_string(list), *rest, *problem = NULL;
    size_t words = 0;
    bool never = false;
    *policy = (struct failure_policy){0};
    for (char *word = strtok_r(copy, separators, &rest); word && !problem; word = strtok_r(NULL, separators, &rest)) {
        words++;
        if (strcasecmp(word, "never") == 0)
            never = true;
        else if (!add_failure(policy, word))
            problem = alloc_format("'%s' is not error, warning, note, blind-spot, never, or a kind that "
                                   "'streamsan explain' lists",
                                   word);
    }
    if (!problem && (words == 0 || (never && words > 1)))
        problem = alloc_string(words ? "'never' cannot be combined with anything else" : "the list is empty");
    free(copy);
    return problem;
}

static void judge(struct gate *gate, struct finding *finding) {
    bool known = baseline_knows(&gate->baseline, finding);
    finding->standing = suppressions_match(&gate->suppressions, finding) ? STANDING_SUPPRESSED
                        : known                                          ? STANDING_IN_BASELINE
                                                                         : STANDING_NEW;
}

// Returns a new error among them, or NULL.
static const struct finding *judge_table(struct gate *gate, struct findings *findings) {
    const struct finding *error = NULL;
    HASH_EACH (finding, findings->table) {
        if (finding->standing != STANDING_UNJUDGED)
            continue;
        judge(gate, finding);
        if (!error && finding->standing == STANDING_NEW && finding->severity == SEVERITY_ERROR)
            error = finding;
    }
    return error;
}

// Merging must cost the user nothing: not a line of the report, an entry of the next baseline, or the run's failure.
static bool can_stand_for(const struct gate *gate, const struct finding *leader, const struct finding *repeat) {
    static const int prominence[] = {[STANDING_SUPPRESSED] = 0, [STANDING_IN_BASELINE] = 1, [STANDING_NEW] = 2};
    if (leader->standing != repeat->standing)
        return prominence[leader->standing] > prominence[repeat->standing];
    return leader->severity >= repeat->severity && (gate_fails(gate, leader) || !gate_fails(gate, repeat));
}

// A leader that is still held back may yet come.
static void promote_repeats(struct gate *gate, struct findings *findings) {
    HASH_EACH (repeat, findings->repeats) {
        struct finding *leader = TABLE_FIND(findings->table, repeat->leader);
        if (repeat->standing == STANDING_UNJUDGED)
            judge(gate, repeat);
        if (leader && leader->standing != STANDING_UNJUDGED && !can_stand_for(gate, leader, repeat))
            findings_promote(findings, repeat);
    }
}

const struct finding *gate_judge(struct gate *gate, struct findings *findings) {
    const struct finding *first_error = NULL;
    while (findings->unjudged) {
        findings->unjudged = 0;
        const struct finding *error = judge_table(gate, findings);
        first_error = first_error ? first_error : error;
        promote_repeats(gate, findings);
    }
    return first_error;
}

static void merge_repeat(struct gate *gate, struct findings *findings, const struct finding *repeat) {
    struct finding *leader = TABLE_FIND(findings->table, repeat->leader);
    if (!leader || findings_have(findings, repeat->key, repeat->severity))
        return;
    if (repeat->standing != STANDING_SUPPRESSED) {
        ARRAY_PUSH(leader->repeats, repeat);
        return;
    }
    struct suppression *suppression = suppressions_match(&gate->suppressions, repeat);
    if (suppression != suppressions_match(&gate->suppressions, leader))
        suppression->hits += repeat->count;
}

// A later sighting may have brought the former id by which a finding is accepted.
static void reopen_if_renamed(struct findings *findings, struct finding *table) {
    HASH_EACH (finding, table) {
        if (finding->dossier->former_ids.count) {
            finding->standing = STANDING_UNJUDGED;
            findings->unjudged++;
        }
    }
}

void gate_finish(struct gate *gate, struct findings *findings) {
    reopen_if_renamed(findings, findings->table);
    reopen_if_renamed(findings, findings->repeats);
    gate_judge(gate, findings);
    HASH_EACH (finding, findings->table)
        if (finding->standing == STANDING_SUPPRESSED)
            suppressions_match(&gate->suppressions, finding)->hits += finding->count;
    HASH_EACH (repeat, findings->repeats)
        merge_repeat(gate, findings, repeat);
}

bool gate_fails(const struct gate *gate, const struct finding *finding) {
    return finding->standing == STANDING_NEW &&
           (gate->policy.severities[finding->severity] || gate->policy.kinds[finding->kind]);
}

bool gate_is_closed(const struct gate *gate, const struct analysis *analysis) {
    HASH_EACH (finding, analysis->findings.table)
        if (finding->kind != FINDING_HANG && gate_fails(gate, finding))
            return true;
    return gate->policy.blind_spots && coverage_blind_total(&analysis->coverage);
}

void gate_free(struct gate *gate) {
    suppressions_free(&gate->suppressions);
    baseline_free(&gate->baseline);
}
