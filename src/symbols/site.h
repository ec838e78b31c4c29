// A call site's identity: equal for one place in the source, across rebuilds and shifted lines.
// Ids come from it, and a baseline's ids must go on matching: whatever changes, `former` must not.
#pragma once

#include "symbols/frame.h"

// Who made a call asynchronous, from the weakest sign to the strongest. A race is the fault of whoever did.
enum chooser {
    CHOOSER_UNKNOWN,
    USER_CHOSE_NOT_TO_WAIT,
    PACKAGE_CHOSE_NOT_TO_WAIT,
    USER_CHOSE_STREAM,
    PACKAGE_CHOSE_STREAM
};

static inline bool chooser_is_user(enum chooser chooser) {
    return chooser == USER_CHOSE_NOT_TO_WAIT || chooser == USER_CHOSE_STREAM;
}

struct call_site {
    uint64_t users;   // the user's own lines
    uint64_t precise; // with a package's lines and the backward node
    uint64_t former;  // as format version 1 had it
    enum chooser chooser;
};

// Of frames[first..end), as they are.
uint64_t site_of_frames(const frame_list *frames, size_t first, size_t end);
// The same, without what differs between the threads that share a piece of work. With `has_callers`, each has the
// frames of the thread that started it.
uint64_t site_of_work(const frame_list *frames, size_t first, size_t end, bool has_callers);
// Adds the innermost lines of packages among frames[lead..end).
uint64_t site_with_packages(uint64_t site, const frame_list *frames, size_t lead, size_t end);
