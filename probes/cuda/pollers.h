// Tells, without symbols, a poll that may be one of protocol/pollers.h.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// For the call that this thread is in, whose stack has that id.
bool poll_may_be_incidental(uint32_t stack);
