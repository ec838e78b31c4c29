#include "measure/results.h"

#include "runtime/shim.h"

void measurement_free(struct measurement *measurement) {
    if (measurement)
        free(measurement->kernels.items);
    free(measurement);
}

static size_t first_with_tag(const struct folded *folded, uint32_t tag) {
    size_t low = 0, high = folded->tags.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (folded->tags.items[middle] < tag)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Kernels with one tag cannot be told apart.
static void flag_shared_tags(struct measurement *measurement) {
    if (measurement->kernels.count < 2)
        return;
    uint8_t *users = alloc_zeroed(TAG_LIMIT);
    ARRAY_EACH (kernel, measurement->kernels)
        users[kernel->tag] += users[kernel->tag] < 2;
    ARRAY_EACH (kernel, measurement->kernels)
        kernel->flags |= users[kernel->tag] > 1 ? ACCESSES_NO_TABLE : 0;
    free(users);
}

void results_send(struct measurement *measurement, const struct harvested_page *entries, size_t count, uint32_t flags) {
    struct folded folded = {0};
    size_t unsent = 0;
    fold_pages(entries, count, &folded);
    flag_shared_tags(measurement);
    ARRAY_EACH (kernel, measurement->kernels)
        unsent += kernel->wanted;
    ARRAY_EACH (kernel, measurement->kernels) {
        if (!kernel->wanted)
            continue;
        size_t first = first_with_tag(&folded, kernel->tag);
        size_t end = kernel->flags & ACCESSES_NO_TABLE ? first : first_with_tag(&folded, kernel->tag + 1);
        struct accesses_record record = {{.type = RECORD_ACCESSES},
                                         measurement->call,
                                         measurement->call.began,
                                         kernel->node,
                                         .count = (uint32_t)(end - first)};
        record.call.flags = flags | kernel->flags | (--unsent ? ACCESSES_MORE : 0);
        streamsan_emit(&record.head, sizeof record, record.count ? folded.operands.items + first : NULL,
                       record.count * sizeof(struct operand_item));
    }
    ARRAY_FREE(folded.operands);
    ARRAY_FREE(folded.tags);
    measurement_free(measurement);
}
