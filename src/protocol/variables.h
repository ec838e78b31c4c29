// The environment variables that the probes read. The command sets them, but for those that are said to be the user's.
#pragma once

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define NVTX_INJECTION_VARIABLE "NVTX_INJECTION64_PATH"

// The control channel's sockets and services. Without it, or if it is empty, the probes do nothing.
#define CONTROL_VARIABLE "STREAMSAN_SOCKET"
#define PROVOKE_SEED_VARIABLE "STREAMSAN_PROVOKE_SEED" // set only for random places

// Set for --halt-on-error: a process waits after each call until the command has judged it. "wait" also lets any
// debugger attach.
#define LOCKSTEP_VARIABLE "STREAMSAN_LOCKSTEP"
// "0" turns the guard off.
#define HOST_GUARD_VARIABLE "STREAMSAN_HOST_GUARD"

// The user's: the CUPTI library to use, and then no other is tried.
#define CUPTI_VARIABLE "STREAMSAN_CUPTI"
// The toolkits' folders, separated by colons.
#define CUPTI_PATH_VARIABLE "STREAMSAN_CUPTI_PATH"

// The path of the Sanitizer library. The user may set it, and then no other is tried.
#define SANITIZER_VARIABLE "STREAMSAN_SANITIZER"
// One of these two is set: a glob, or the digest of each mangled name in hexadecimal, with nothing between them.
#define MEASURE_PATTERN_VARIABLE "STREAMSAN_MEASURE_PATTERN"
#define MEASURE_DIGESTS_VARIABLE "STREAMSAN_MEASURE_DIGESTS"
// The user's: the size of a table of measured accesses.
#define TABLE_SIZE_VARIABLE "STREAMSAN_TABLE_MIB"
