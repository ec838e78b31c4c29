// load LIBRARY STEP...: opens the library privately, as Python does, and calls those functions of it.
// With no argument, it calls PyTorch's function if anything has it.
#include <dlfcn.h>
#include <stdio.h>

#include "c10.h"

int main(int count, char **arguments) {
    if (count == 1) {
        report_function *report = (report_function *)dlsym(RTLD_DEFAULT, REPORT_SYMBOL);
        if (report)
            report(NULL, 1, 0, 0, (struct device){DEVICE_CUDA, 0});
        puts(dlerror() && report ? "an error was left behind" : "unharmed");
        return 0;
    }
    void *library = dlopen(arguments[1], RTLD_LAZY | RTLD_LOCAL);
    for (int i = 2; i < count; i++) {
        void (*step)(void) = library ? (void (*)(void))dlsym(library, arguments[i]) : NULL;
        if (!step)
            return 3;
        step();
    }
    return 0;
}
