// Finds the user's nvdisasm: by its variable, in a toolkit, or in a Python package. Nothing is run.
#pragma once

#include <stdbool.h>

#include "base/array.h"

// A zeroed one is ready.
struct nvdisasm_search {
    char *found;
    bool began;
    ARRAY(char *) package_folders; // that the program loaded files from
    size_t package_folders_tried;
};

void nvdisasm_search_add_neighbour(struct nvdisasm_search *search, const char *path);
// Its path, or NULL. Each place is tried once.
const char *nvdisasm_search_result(struct nvdisasm_search *search);
void nvdisasm_search_free(struct nvdisasm_search *search);
