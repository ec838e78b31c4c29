// Shows each executable and library to the two ways of following codelets, before its own code runs.
//
// Wrapping dlopen would change how it searches, since it looks at who called it. But the start-up code of every
// library calls __gmon_start__ if anyone defines it, after relocation and before the library's constructors.
#include <errno.h>
#include <link.h>
#include <pthread.h>

#include "host/codelets/codelet.h"
#include "host/codelets/patcher.h"
#include "host/codelets/starpu.h"

SHIM_EXPORT void __gmon_start__(void);

static bool ready;
static unsigned long long loads_seen;

static int visit(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    bool *begun = data;
    if (!*begun && object->dlpi_adds == loads_seen)
        return 1;
    *begun = true;
    loads_seen = object->dlpi_adds;
    starpu_consider(object);
    patcher_consider(object);
    return 0;
}

// The loader's own lock keeps two of these from running at once.
static void scan_loaded(void) {
    int saved_errno = errno, cancellable;
    bool was_busy = codelet_busy;
    codelet_busy = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    dl_iterate_phdr(visit, &(bool){false});
    pthread_setcancelstate(cancellable, NULL);
    codelet_busy = was_busy;
    errno = saved_errno;
}

void __gmon_start__(void) {
    if (ready)
        scan_loaded();
}

__attribute__((constructor)) static void start_watching(void) {
    codelet_init();
    starpu_listen();
    patcher_init();
    ready = true;
    scan_loaded();
}
