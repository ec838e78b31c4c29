// Tells the code of NVIDIA's closed libraries from all other.
#pragma once

#include <stdbool.h>

#include "runtime/loaded.h"

enum caller_search { CALLER_FOUND, CALLER_IN_NO_FILE, CALLER_NOT_SHOWN };

// The file that made the driver call that this thread is in, itself or through the runtime.
enum caller_search closed_find_caller(struct loaded_object *caller);
bool closed_file(const char *path);
// Whether such a library made that call.
bool closed_caller(void);
bool closed_kernel_name(const char *mangled);
// It is a kernel of a library whose kernels wait for each other.
bool closed_kernel_communicates(const char *mangled);
