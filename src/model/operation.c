#include "model/operation.h"

struct operation *operation_create(enum operation_kind kind, const struct call *call) {
    struct operation *operation = alloc_resize(NULL, sizeof *operation);
    *operation = (struct operation){.references = 1, .kind = kind, .call = *call};
    return operation;
}

void operation_release(struct operation *operation) {
    if (operation && --operation->references == 0) {
        clock_free(&operation->clock);
        free(operation);
    }
}
