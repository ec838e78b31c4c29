// The probes' end of the control channel.
#pragma once

#include "protocol/control.h"
#include "runtime/shim.h"

// Sends the question in `message`, waits for the answer and leaves that there. Returns false if none came.
// `answer_bytes` is NULL if none are expected; otherwise the caller frees them.
SHIM_EXPORT bool streamsan_ask(const struct control_address *address, struct control_message *message, int descriptor,
                               const void *question_bytes, void **answer_bytes);
// Never waits, and a fault handler may call it.
bool control_command_is_gone(const struct control_address *address);
