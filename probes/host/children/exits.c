// A process that has exported memory says when it exits, since its importers must not use that afterwards.
// The command would notice only a moment later, and a saved trace not at all.
#include <unistd.h>

#include "runtime/interpose.h"

static _Atomic pid_t exporter; // not a child of vfork

static void note_export(const struct record *record) {
    if (record->type == RECORD_SHARING && !exporter)
        exporter = getpid();
}

__attribute__((constructor)) static void listen_for_exports(void) {
    static struct shim_listener listener = {.record = note_export};
    shim_listen(&listener);
}

__attribute__((destructor)) static void announce_exit(void) {
    if (!exporter || exporter != getpid())
        return;
    struct sharing_record record = {{.type = RECORD_SHARING}, streamsan_call("exit"), .act = SHARING_EXIT};
    streamsan_emit(&record.head, sizeof record, NULL, 0);
}

HOOK(void, _exit, (int status)) {
    announce_exit();
    next__exit()(status);
}
