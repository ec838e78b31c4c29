// Redirects the calls that one library makes to another, and no one else's.
#pragma once

#include <link.h>
#include <stdbool.h>

// The library must be relocated. Returns whether it imports `name` and now calls `replacement` instead.
bool imports_redirect(const struct dl_phdr_info *library, const char *name, void *replacement);
