#include "measure/library.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "protocol/variables.h"

struct sanitizer_calls sanitizer;
struct measuring_driver_calls cuda;

static void *need(void *library, const char *symbol, const char **missing) {
    void *found = dlsym(library, symbol);
    if (!found)
        *missing = symbol;
    return found;
}

const char *library_load(void) {
    const char *path = getenv(SANITIZER_VARIABLE), *missing = NULL;
    if (!path)
        return SANITIZER_VARIABLE " was removed from the environment";
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    void *library = driver ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!library)
        return driver ? dlerror() : "the driver is not loaded";
#define LOAD_SANITIZER(member, symbol) sanitizer.member = (__typeof__(symbol) *)need(library, #symbol, &missing);
#define LOAD_DRIVER(member, symbol) cuda.member = (__typeof__(symbol) *)need(driver, #symbol, &missing);
    SANITIZER_CALLS(LOAD_SANITIZER)
    MEASURING_DRIVER_CALLS(LOAD_DRIVER)
    return missing ? "it or the driver is too old" : NULL;
}

const char *library_result_name(SanitizerResult result) {
    const char *name = NULL;
    return sanitizer.result_string(result, &name) == SANITIZER_SUCCESS && name ? name : "unknown error";
}
