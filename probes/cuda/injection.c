#include "cuda/injection.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "base/alloc.h"
#include "cuda/driver.h"
#include "runtime/shim.h"

void injection_problem(const char *what, const char *cause) {
    char text[1024];
    if (cause)
        snprintf(text, sizeof text, "%s (%s)", what, cause);
    streamsan_emit_text(RECORD_PROBLEM, 0, cause ? text : what);
}

static void start(void) {
    if (!streamsan_start())
        return;
    alloc_keep_reserve(streamsan_run_out_of_memory);
    if (driver_load())
        callback_source_start();
    else
        injection_problem("the NVIDIA driver is too old: tracing needs one for CUDA 12.4 or later", NULL);
}

SHIM_EXPORT int InitializeInjection(void);

// Always succeeds: the target runs on even if it cannot be traced.
int InitializeInjection(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, start);
    errno = saved_errno;
    return 1;
}
