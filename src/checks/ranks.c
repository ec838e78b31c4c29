// An MPI job is checked whole only if each of its ranks left a trace.
#include "base/text.h"
#include "checks/analysis.h"

static bool same_job(const struct process_identity *a, const struct process_identity *b) {
    return a->job == b->job && a->ranks == b->ranks;
}

static void check_job(struct analysis *analysis, const struct process_identity *first) {
    enum { NAMED_MAX = 8, RANKS_MAX = 1 << 24 };
    size_t ranks = first->ranks < RANKS_MAX ? (size_t)first->ranks : RANKS_MAX, missing = 0;
    bool *seen = alloc_zeroed(ranks);
    for (const struct process_identity *other = first; other; other = other->next)
        if (same_job(first, other) && other->rank >= 0 && (size_t)other->rank < ranks)
            seen[other->rank] = true;
    struct text names = {0};
    for (size_t rank = 0; rank < ranks; rank++)
        if (!seen[rank] && missing++ < NAMED_MAX)
            text_add(&names, "%s%zu", missing > 1 ? ", " : "", rank);
    if (missing)
        analysis_problem(analysis, "an MPI job of %zu ranks has no trace of rank%s %s%s", ranks, missing > 1 ? "s" : "",
                         names.chars, missing > NAMED_MAX ? " and more" : "");
    free(names.chars);
    free(seen);
}

void analysis_check_ranks(struct analysis *analysis) {
    for (const struct process_identity *identity = analysis->identities; identity; identity = identity->next) {
        const struct process_identity *first = analysis->identities;
        while (identity->ranks > 1 && !same_job(first, identity))
            first = first->next;
        if (identity->ranks > 1 && first == identity)
            check_job(analysis, identity);
    }
}
