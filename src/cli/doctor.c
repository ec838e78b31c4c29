// streamsan doctor: checks what a live run needs. It declares the few calls that it makes, to need no CUDA header.
#include <dlfcn.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/status.h"
#include "cli/commands.h"
#include "kernel/sass/disassembler.h"
#include "live/environment.h"
#include "live/measuring.h"
#include "protocol/cupti_library.h"
#include "protocol/variables.h"

enum { OLDEST_DRIVER = 12040, CUPTI_HAS_SUBSCRIBER = 39 };

__attribute__((format(printf, 3, 4))) static bool say(bool good, const char *subject, const char *format, ...) {
    va_list arguments;
    printf("%-8s%-9s", good ? "ok" : "FAILED", subject);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    return good;
}

static void say_absent(const char *subject, const char *state) {
    printf("%-8s%-9s%s\n", "absent", subject, state);
}

static bool check_probe(const char *file) {
    char *path = environment_probe_path(file);
    bool present = access(path, R_OK) == 0;
    say(present, "probe", "%s%s", path, present ? "" : " is missing: build streamsan with a CUDA toolkit");
    free(path);
    return present;
}

static bool check_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*get_version)(int *) = driver ? (int (*)(int *))dlsym(driver, "cuDriverGetVersion") : NULL;
    int (*start)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    int (*count_devices)(int *) = driver ? (int (*)(int *))dlsym(driver, "cuDeviceGetCount") : NULL;
    int version = 0, devices = 0;
    if (!get_version || !start || !count_devices || get_version(&version) != 0)
        return say(false, "driver", "no NVIDIA driver (libcuda.so.1) was found; saved traces can still be analysed");
    if (!say(version >= OLDEST_DRIVER, "driver", "for CUDA %d.%d%s", version / 1000, version % 1000 / 10,
             version >= OLDEST_DRIVER ? "" : ", but tracing needs 12.4 or later"))
        return false;
    int result = start(0);
    if (result != 0 || count_devices(&devices) != 0 || devices == 0)
        return say(false, "GPU", "none can be used (cuInit gave %d)", result);
    return say(true, "GPU", "%d found", devices);
}

static void ignore_callback(void) {}

static bool check_cupti(bool has_gpu) {
    environment_list_cupti_folders();
    void *library = cupti_library_open(), *subscriber;
    void *subscribe = library ? dlsym(library, "cuptiSubscribe") : NULL;
    Dl_info found;
    if (!subscribe || !dladdr(subscribe, &found))
        return say(false, "CUPTI",
                   "no libcupti.so that suits the driver was found: install the CUDA toolkit's, or "
                   "name the file in " CUPTI_VARIABLE);
    int result =
        has_gpu ? ((int (*)(void **, void (*)(void), void *))subscribe)(&subscriber, ignore_callback, NULL) : 0;
    if (result == CUPTI_HAS_SUBSCRIBER)
        return say(false, "CUPTI", "%s is held by another profiler", found.dli_fname);
    if (result != 0)
        return say(false, "CUPTI", "%s does not start (error %d)", found.dli_fname, result);
    if (!has_gpu || !cupti_is_older_than_driver(library))
        return say(true, "CUPTI", "%s", found.dli_fname);
    printf("%-8s%-9s%s is of CUDA 12: programs of CUDA 13 need a later one (pip install nvidia-cuda-cupti)\n",
           "limited", "CUPTI", found.dli_fname);
    return true;
}

// Only --exact and --confirm need it, so its absence is no failure.
static void check_measuring(void) {
    char *state;
    if (measuring_available(&state))
        say(true, "--exact", "%s", state);
    else
        say_absent("--exact", state);
    free(state);
}

// A run does without it, but not with a wrong path for it.
static bool check_nvdisasm(void) {
    char *problem = disassembler_setting_problem();
    struct disassembler *disassembler = disassembler_create();
    bool good = !problem;
    if (problem)
        say(false, "nvdisasm", "%s", problem);
    else if (disassembler_is_present(disassembler))
        say(true, "nvdisasm", "%s", disassembler_path(disassembler));
    else
        say_absent("nvdisasm", disassembler_is_turned_off() ? "turned off by " NVDISASM_VARIABLE
                                                            : "kernels without PTX need it: " NVDISASM_ADVICE);
    disassembler_free(disassembler);
    free(problem);
    return good;
}

int command_doctor(const struct options *options) {
    (void)options;
    const char *rival = environment_rival();
    bool has_gpu = check_driver(), good = has_gpu;
    good &= check_cupti(has_gpu);
    good &= check_probe(CUPTI_PROBE_FILE);
    good &= check_probe(SHIM_FILE);
    good &= check_probe(UNWINDER_FILE);
    check_measuring();
    good &= check_nvdisasm();
    good &= rival ? say(false, "tools", "another tool is injected through %s: run without it", rival)
                  : say(true, "tools", "no other tool is injected");
    return good ? 0 : STATUS_TOOL_FAILED;
}
