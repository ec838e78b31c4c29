// Counts each kernel's launches for --confirm, and marks those that are worth measuring.
#include "checks/checks.h"

struct launch_count {
    const struct kernel *kernel;
    struct kernel_tally *tally;
    UT_hash_handle hh;
};

static struct kernel_tally *tally_of(struct checks *checks, const struct kernel *kernel) {
    struct launch_count *count = TABLE_FIND(checks->launch_counts, kernel);
    if (!count) {
        count = NEW(struct launch_count);
        count->kernel = kernel;
        count->tally = pass_kernel(checks->pass, kernel->mangled ? kernel->mangled : "");
        TABLE_ADD(checks->launch_counts, kernel, count);
    }
    return count->tally;
}

void tallies_note(struct checks *checks, const struct operation *operation) {
    if (!checks->pass)
        return;
    if (operation->kernel)
        tally_of(checks, operation->kernel)->launches++;
    ARRAY_EACH (kernel, checks->process.company.revealed)
        tally_of(checks, *kernel)->in_question = true;
}

void tallies_question(struct checks *checks, const struct party *party) {
    if (checks->pass && party->operation->kernel && party->access.certainty != CERTAINTY_EXACT)
        tally_of(checks, party->operation->kernel)->in_question = true;
}

void tallies_finish(struct checks *checks) {
    TABLE_FREE(checks->launch_counts, free);
}
