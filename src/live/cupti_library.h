// Finds the CUPTI library to use. It is loaded by hand, so that a copy which the target brought is the one we get.
#pragma once

// The command sets this to the folders in which it found one, separated by colons.
#define CUPTI_PATH_VARIABLE "STREAMSAN_CUPTI_PATH"

void *cupti_library_open(void);
