// Finds the CUPTI library to use. It is loaded by hand, so that a copy which the target brought is the one we get.
#pragma once

void *cupti_library_open(void);
