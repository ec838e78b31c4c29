// What describers remember of a library's handles, plans and descriptors, which cannot always be asked.
#pragma once

#include "host/libraries/invocation.h"

// Each handle's state is as safe between threads as the handle itself.
void *handle_find(const struct invocation *invocation, int64_t handle); // or NULL
void *handle_find_or_add(const struct invocation *invocation, int64_t handle, size_t size);
// The caller frees what it returns, which may be NULL.
void *handle_remove(const struct invocation *invocation, int64_t handle);

#define HANDLE_STATE(type, invocation, handle) ((type *)handle_find_or_add(invocation, handle, sizeof(type)))
