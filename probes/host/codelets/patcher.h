// Asks the command which functions of each loaded object --codelet names, and has them hooked.
#pragma once

#include <link.h>

void patcher_init(void);
// Takes any loaded object, any number of times.
void patcher_consider(const struct dl_phdr_info *object);
