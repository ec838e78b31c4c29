#include "cuda/driver.h"

#include <dlfcn.h>

struct driver driver;
static void *library;

bool driver_load(void) {
    library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        return false;
#define LOAD_QUERY(member, symbol, ...) driver.member = (CUresult(*)(__VA_ARGS__))dlsym(library, #symbol);
    DRIVER_QUERIES(LOAD_QUERY)
    return driver.kernel_parameter && driver.function_parameter;
}

bool driver_has(const char *function) {
    bool has = dlsym(library, function);
    dlerror();
    return has;
}
