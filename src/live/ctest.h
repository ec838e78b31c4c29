// The name under which ctest runs a program.
#pragma once

#include "trace/records.h"

// ctest tells a test nothing of its name, so this looks for the record's command among the tests that CMake listed for
// its working directory or its program's. Returns NULL unless exactly one fits; the caller frees it.
char *ctest_name_of(const struct test_record *record);
