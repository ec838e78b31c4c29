// Patches the modules that hold a selected kernel. That is done as each loads: patching at a launch can hang.
#pragma once

#include "measure/library.h"

void modules_start(void);
void modules_load(const Sanitizer_ResourceModuleData *loaded);
void modules_unload(CUmodule handle);
void modules_end_context(CUcontext context);
// Whether any loaded module holds a selected kernel.
bool modules_any(void);

struct kernel_status {
    bool wanted;
    bool patched;   // its module is, perhaps for the sake of another kernel
    uint32_t flags; // the ACCESSES_ flags that its code calls for
};
struct kernel_status modules_look_up(CUmodule handle, const char *mangled);
