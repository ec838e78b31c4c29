// nvcc gives each kernel a host function of the same name, whose one job is to launch it and return.
// As a codelet it would always be at fault, so a pattern must not match it.
#pragma once

#include "live/codelets/names.h"

struct launcher; // a set, empty when NULL

// Takes every symbol of a file, data too.
void launchers_note(struct launcher **launchers, const char *symbol);
bool launchers_include(struct launcher *launchers, const struct function_names *names);
void launchers_free(struct launcher *launchers);
