// The command's exit statuses.
#pragma once

enum {
    STATUS_FINDINGS = 66,
    STATUS_TIMED_OUT = 124,
    STATUS_TOOL_FAILED = 125, // bad usage, nothing traced or an incomplete trace
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};
