// Finds the CUPTI library to use. It is loaded by hand, so that a copy which the target brought is the one we get.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void *cupti_library_open(void);
// From CUDA 13 on, it is the toolkit's, as in 130201. One that does not tell counts as the newest.
uint32_t cupti_version(void *library);
// A CUPTI does not report calls that are newer than itself. CUDA 13 replaced the one behind cudaDeviceSynchronize.
bool cupti_is_older_than_driver(void *library);
bool cupti_is_older_than_program(void *library);
// The same within a major version, where the calls that it lacks are new ones that few programs make.
bool cupti_lacks_calls_of_runtime(void *library);
