#include "kernel/loads.h"

#include <string.h>

void loads_open(struct pointer_loads *loads, const struct known_memory *memory, struct kernel_launch *launch) {
    size_t given = (launch->arguments_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    *loads = (struct pointer_loads){memory, launch, alloc_zeroed((given + LOADED_POINTERS_MAX) * sizeof(uint64_t)),
                                    .given = given};
    if (given)
        memcpy(loads->words, launch->arguments, launch->arguments_size);
    launch->arguments = (const unsigned char *)loads->words;
}

void loads_close(struct pointer_loads *loads) {
    free(loads->words);
    ARRAY_FREE(loads->arguments);
}

bool loads_may_find(const struct pointer_loads *loads, const char *variable, uint64_t lowest, uint64_t highest) {
    uint64_t word;
    return loads->arguments.count < LOADED_POINTERS_MAX && highest < UINT64_MAX &&
           loads->memory->find(loads->memory, variable, lowest, highest + 1, &word);
}

bool loads_take(struct pointer_loads *loads, const char *variable, uint64_t address, int argument, uint32_t *offset) {
    uint64_t word;
    if (address % sizeof word || !loads->memory->find(loads->memory, variable, address, address + 1, &word))
        return false;
    size_t end = loads->given + loads->arguments.count, index = loads->given;
    while (index < end && loads->words[index] != word)
        index++;
    if (index == loads->given + LOADED_POINTERS_MAX)
        return false;
    if (index == end) {
        loads->words[index] = word;
        loads->launch->arguments_size = (index + 1) * sizeof word;
        ARRAY_PUSH(loads->arguments, argument);
    }
    *offset = (uint32_t)(index * sizeof word);
    return true;
}
