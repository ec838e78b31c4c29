// Conflicts that are a known library's own business: its user could neither see a wrong result nor mend them.
#include "checks/checks.h"

static const char *library_of(struct checks *checks, uint32_t stack, const struct kernel *kernel) {
    const char *library =
        stack ? process_stack(&checks->process, &(struct call){.stack = stack}, kernel)->library : NULL;
    return library ? library : "";
}

bool libraries_own(struct checks *checks, const struct conflict *conflict) {
    const struct operation *earlier = conflict->earlier.operation, *later = conflict->later.operation;
    const char *library = library_of(checks, earlier->call.stack, earlier->kernel);
    if (conflict->kind != CONFLICT_RACE || !*library ||
        strcmp(library, library_of(checks, later->call.stack, later->kernel)) != 0)
        return false;
    const struct allocation *memory = conflict->allocation;
    bool own_memory = memory->name || strcmp(library, library_of(checks, memory->call.stack, NULL)) == 0;
    // cuFFT, for one, sets up its tables with a plain upload while it plans, and never waits for it.
    if (own_memory && earlier->returns_early)
        return true;
    if (conflict->certainty == CERTAINTY_EXACT)
        return false;
    // A guess is no match for a library's knowledge of its own streams and flags. Its user's streams are another
    // matter: one handle used on two of them is a real bug.
    if (later->kind == OPERATION_HOST)
        return own_memory;
    return strcmp(library, library_of(checks, earlier->stream.stack, NULL)) == 0 ||
           strcmp(library, library_of(checks, later->stream.stack, NULL)) == 0;
}
