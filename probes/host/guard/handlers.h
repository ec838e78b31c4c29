// Shares SIGSEGV and SIGTRAP with the target. Once our handler is in, the target's own actions are only kept on file.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef void signal_handler(int number, siginfo_t *info, void *context);

// Takes both signals. The handler runs with all signals blocked.
void handlers_install(signal_handler *handler);
// For a child of fork that goes on being guarded.
void handlers_keep_in_child(void);
// False once something has replaced our handler without passing through the hooks.
bool handlers_in_place(void);
// From our handler: does what the kernel would have done with the signal without us.
void handlers_forward(int number, siginfo_t *info, void *context);
