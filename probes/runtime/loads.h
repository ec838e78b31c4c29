// Tells the shim's parts when executables and libraries have been loaded, before their own code runs.
#pragma once

#include <link.h>

struct load_watcher {
    int (*each_object)(struct dl_phdr_info *object, size_t size,
                       void *unused); // optional: old ones too, before `loaded`
    void (*loaded)(void);             // one at a time; errno is kept for it, and it cannot be cancelled
    struct load_watcher *next;
};

// From a constructor. The watcher is called at once, for what is there already.
void loads_watch(struct load_watcher *watcher);
