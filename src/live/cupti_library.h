// Finds the CUPTI library to use. It is loaded by hand, so that a copy which the target brought is the one we get.
#pragma once

// The user may name the library to use, and then no other is tried.
#define CUPTI_VARIABLE "STREAMSAN_CUPTI"
// The command sets this to its toolkits' folders, separated by colons.
#define CUPTI_PATH_VARIABLE "STREAMSAN_CUPTI_PATH"

void *cupti_library_open(void);
