// Tells the code of NVIDIA's closed libraries from all other.
#pragma once

#include <stdbool.h>

bool closed_file(const char *path);
// Whether such a library made the driver call that this thread is in, itself or through the runtime.
bool closed_caller(void);
bool closed_kernel_name(const char *mangled);
// It is a kernel of a library whose kernels wait for each other.
bool closed_kernel_communicates(const char *mangled);
