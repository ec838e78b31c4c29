// Finds StarPU in the process, and follows its codelets or says why it cannot.
#pragma once

#include <link.h>
#include <stdbool.h>

void starpu_listen(void);
// Takes any loaded object, any number of times.
void starpu_consider(const struct dl_phdr_info *object);

// Each series has its own way in.
bool starpu13_attach(const struct dl_phdr_info *library);
bool starpu14_attach(const struct dl_phdr_info *library);
