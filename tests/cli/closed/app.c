// app LIBRARY file|heap library|program|callback: launches the library's kernel, from there and loaded by that.
#include <dlfcn.h>
#include <string.h>

#include "library.h"

static CUmodule load(const void *image) {
    CUmodule module;
    cuModuleLoadData(&module, image);
    return module;
}

int main(int count, char **arguments) {
    void *opened = count == 4 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    const struct library *library = opened ? dlsym(opened, "library") : NULL;
    if (!library || cuInit(0) != CUDA_SUCCESS)
        return 3;
    const void *image = strcmp(arguments[2], "file") == 0 ? library->in_file : library->on_heap();
    CUmodule module = strcmp(arguments[3], "library") == 0   ? library->load(image)
                      : strcmp(arguments[3], "program") == 0 ? load(image)
                                                             : library->call_back(load, image);
    CUdeviceptr buffer;
    cuMemAlloc(&buffer, 64);
    return (int)cuLaunchKernel((CUfunction)module, 1, 1, 1, 16, 1, 1, 0, NULL, (void *[]){&buffer}, NULL);
}
