// The driver loads a library through CUDA_INJECTION64_PATH while CUDA starts. Each such library has one callback
// source.
#pragma once

// The source defines this. It is called once, when the channel is open and the driver's functions are loaded.
void callback_source_start(void);
// Says that the process cannot be traced, or no longer. `cause` may be NULL.
void injection_problem(const char *what, const char *cause);
