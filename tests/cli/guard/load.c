// load LIBRARY ARG...: runs a library's main, keeping its dependencies private as Python does with an extension's.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*its_main)(int, char **) = library ? (int (*)(int, char **))dlsym(library, "main") : NULL;
    if (!its_main) {
        fprintf(stderr, "load: %s\n", dlerror());
        return 2;
    }
    return its_main(argc - 1, argv + 1);
}
