// Shows each executable and library to the two ways of following codelets, before its own code runs.
#include "runtime/loads.h"

#include <link.h>

#include "host/codelets/codelet.h"
#include "host/codelets/patcher.h"
#include "host/codelets/starpu.h"

static int visit(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    starpu_consider(object);
    patcher_consider(object);
    return 0;
}

static void scan_loaded(void) {
    bool was_busy = codelet_busy;
    codelet_busy = true;
    dl_iterate_phdr(visit, NULL);
    codelet_busy = was_busy;
}

__attribute__((constructor)) static void start_watching(void) {
    static struct load_watcher watcher = {.loaded = scan_loaded};
    codelet_init();
    starpu_listen();
    patcher_init();
    loads_watch(&watcher);
}
