// Wrapping dlopen would change how it searches, since it looks at who called it. But the start-up code of every
// library calls __gmon_start__ if anyone defines it, after relocation and before the library's constructors.
#include "runtime/loads.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>

#include "runtime/shim.h"

SHIM_EXPORT void __gmon_start__(void);

static struct load_watcher *watchers;
static unsigned long long loads_seen;

static void tell(const struct load_watcher *watcher) {
    int saved_errno = errno, cancellable;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    if (watcher->each_object)
        dl_iterate_phdr(watcher->each_object, NULL);
    watcher->loaded();
    pthread_setcancelstate(cancellable, NULL);
    errno = saved_errno;
}

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

// The loader's own lock keeps two of these from running at once.
void __gmon_start__(void) {
    unsigned long long before = loads_seen;
    if (watchers)
        dl_iterate_phdr(read_load_count, &loads_seen);
    for (const struct load_watcher *watcher = watchers; watcher && loads_seen != before; watcher = watcher->next)
        tell(watcher);
}

void loads_watch(struct load_watcher *watcher) {
    watcher->next = watchers;
    watchers = watcher;
    tell(watcher);
}
