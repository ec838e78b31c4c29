// The variables by which a new program comes to be traced. A wrapper may drop them, as `env -i` does.
// These allocate nothing, since a child of vfork calls them.
#pragma once

#include <stddef.h>

// How many bytes environment_restore needs for this one: 0 if it can stay as it is.
size_t environment_room_needed(char *const *environment);
// Returns a copy that lacks none of ours, and lives in `room` and the original.
char **environment_restore(char *const *environment, void *room);
