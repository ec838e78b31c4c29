#include "checks/libraries.h"

#include "checks/wording.h"

// A bit for each.
static uint32_t libraries_behind_both(struct checks *checks, const struct conflict *race) {
    const struct operation *earlier = race->earlier.operation, *later = race->later.operation;
    const struct stack *first = process_stack(checks->process, earlier->call.stack, earlier->kernel);
    const struct stack *second = process_stack(checks->process, later->call.stack, later->kernel);
    return first->closed_caller && second->closed_caller ? first->closed_callers & second->closed_callers : 0;
}

bool libraries_make_both(struct checks *checks, const struct conflict *race) {
    return libraries_behind_both(checks, race);
}

bool libraries_own(struct checks *checks, const struct conflict *race) {
    const struct operation *earlier = race->earlier.operation, *later = race->later.operation;
    uint32_t common = libraries_behind_both(checks, race);
    if (!common)
        return false;
    const struct allocation *memory = race->allocation;
    bool own_memory = memory->name || process_stack(checks->process, memory->call.stack, NULL)->closed_caller & common;
    // cuFFT, for one, sets up its tables with a plain upload while it plans, and never waits for it.
    if (own_memory && earlier->returns_early)
        return true;
    if (race->certainty == CERTAINTY_EXACT)
        return false;
    // A guess is no match for a library's knowledge of its own streams and flags. Its user's streams are another
    // matter: one handle used on two of them is a real bug.
    if (later->kind == OPERATION_HOST)
        return own_memory;
    return common & (process_stack(checks->process, earlier->stream.stack, NULL)->closed_caller |
                     process_stack(checks->process, later->stream.stack, NULL)->closed_caller);
}

static const char *remedy_for(const char *workspace) {
    static const struct {
        const char *mark, *remedy;
    } remedies[] = {
        {" of cublasLt", "pass each stream's calls a workspace of their own"},
        {" of cublas", "give each stream a workspace of its own, with cublasSetWorkspace after cublasSetStream"},
        {" of cufft", "give each stream a plan of its own, or a work area of its own with cufftSetWorkArea"},
        {" of curand", "give each stream a generator of its own"},
        {" of cudnnBackend", "put a workspace of its own in each stream's variant packs"},
    };
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (strstr(workspace, remedies[i].mark))
            return remedies[i].remedy;
    return remedies[0].remedy;
}

void libraries_reword_shared_workspace(struct checks *checks, struct finding *finding, const struct conflict *race) {
    const char *workspace = operand_name(checks, &race->later.access);
    if (!race->earlier.access.workspace || !race->later.access.workspace || !workspace)
        return;
    workspace += starts_with(workspace, "the ") ? strlen("the ") : 0;
    const char *end = strstr(workspace, " of ");
    free(finding->message);
    finding->message = alloc_format("two library calls may use one %.*s at the same time",
                                    (int)(end ? (size_t)(end - workspace) : strlen(workspace)), workspace);
    offer_first(finding, alloc_string(remedy_for(workspace)));
}
