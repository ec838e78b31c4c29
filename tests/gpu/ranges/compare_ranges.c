// compare_ranges TRACE: holds the PTX analysis against the measurements in a trace of corpus_on_gpu. Each static range
// must contain what was measured, and a tight one must have been touched in every byte.
#include <stdio.h>

#include "kernel/kernel.h"
#include "model/kernels.h"
#include "trace/late.h"
#include "trace/measured.h"
#include "unit/kernels/recorder.h"

enum { ARENA_SIZE = MOST_BUFFERS * BUFFER_SIZE };
// What is known of a byte has a bit for each access_mode in each of these.
enum layer { TOUCHED, PERHAPS_TOUCHED, CLAIMED, CLAIMED_TIGHTLY, LAYERS };

static struct {
    struct kernels kernels;
    struct coverage coverage;
    struct accesses_record *measured;
    uint64_t arena;
    uint16_t bytes[ARENA_SIZE];
    unsigned launches, tight, mistakes;
} state;

static unsigned bit_of(enum layer layer, unsigned mode) {
    return 1U << (layer * 4 + mode);
}

static void mark(const struct region *region, uint64_t start, int step, unsigned bits) {
    if (step >= 0) {
        mark(region, start, step - 1, bits);
        for (uint64_t i = 1; i < region->steps[step].count && i <= ARENA_SIZE; i++)
            mark(region, start + i * region->steps[step].stride, step - 1, bits);
        return;
    }
    uint64_t end = start + region->width < state.arena + ARENA_SIZE ? start + region->width : state.arena + ARENA_SIZE;
    for (uint64_t at = start > state.arena ? start : state.arena; at < end; at++)
        state.bytes[at - state.arena] |= bits;
}

static void mark_region(struct region region, unsigned bits) {
    mark(&region, region.start, REGION_STEPS - 1, bits);
}

static bool mark_claims(const struct kernel_footprint *footprint) {
    bool tight = !footprint->unknown;
    ARRAY_EACH (access, footprint->accesses) {
        uint64_t buffer = access->region.start - (access->region.start - state.arena) % BUFFER_SIZE;
        if (access->variable)
            continue;
        tight &= access->extent == EXTENT_TIGHT;
        mark_region(access->extent == EXTENT_OPEN ? region_of_range(buffer, BUFFER_SIZE) : access->region,
                    bit_of(CLAIMED, access->mode) |
                        (access->extent == EXTENT_TIGHT ? bit_of(CLAIMED_TIGHTLY, access->mode) : 0));
    }
    return tight;
}

static void complain(const struct kernel *kernel, const char *mistake, size_t at) {
    printf("FAIL  %s: %s (byte %zu)\n", kernel->mangled, mistake, at);
    state.mistakes++;
}

// The hardware loads a whole vector where the source reads only some of its members.
static unsigned claims_on(size_t at) {
    enum { VECTOR = 16 };
    unsigned read = 0;
    for (size_t i = 0; i < VECTOR; i++)
        read |= state.bytes[at - at % VECTOR + i] & bit_of(CLAIMED, ACCESS_READ);
    return (state.bytes[at] | read) >> 4 * CLAIMED;
}

static void compare_bytes(const struct kernel *kernel, bool claims_all) {
    const unsigned modes = 7;
    for (size_t at = 0; at < ARENA_SIZE; at++) {
        unsigned byte = state.bytes[at];
        unsigned touched = byte >> 4 * TOUCHED & modes;
        if (claims_all && touched && touched & ~claims_on(at))
            return complain(kernel, "a measured byte lies outside every static range", at);
        if (byte >> 4 * CLAIMED_TIGHTLY & ~(byte >> 4 * PERHAPS_TOUCHED) & modes)
            return complain(kernel, "a tight range has a byte that was not measured", at);
    }
}

static void compare_launch(const struct launch_record *launch) {
    const struct kernel *kernel = kernels_find(&state.kernels, launch->kernel);
    const uint32_t incomplete = ACCESSES_TABLE_FULL | ACCESSES_NO_TABLE | ACCESSES_NOT_PATCHED | ACCESSES_HIDDEN;
    state.launches++;
    if (!kernel->summary || !state.measured || state.measured->call.flags & incomplete)
        return complain(kernel, kernel->summary ? "it was not fully measured" : "it has no usable PTX", 0);
    struct kernel_launch shape = {.arguments = RECORD_ITEMS(launch), .arguments_size = launch->count};
    struct kernel_footprint footprint = {0};
    memcpy(shape.grid, launch->grid, sizeof shape.grid);
    memcpy(shape.block, launch->block, sizeof shape.block);
    kernel_evaluate(kernel->summary, &shape, &footprint);
    memset(state.bytes, 0, sizeof state.bytes);
    state.tight += mark_claims(&footprint);
    const struct operand_item *operands = RECORD_ITEMS(state.measured);
    for (const struct operand_item *operand = operands; operand < operands + state.measured->count; operand++)
        mark_region(operand->region, bit_of(PERHAPS_TOUCHED, operand->mode) |
                                         (operand->flags & OPERAND_SCATTERED ? 0 : bit_of(TOUCHED, operand->mode)));
    compare_bytes(kernel, !footprint.unknown);
    kernel_footprint_free(&footprint);
}

static void take_in_order(void *unused, const struct record *record) {
    (void)unused;
    if (record->type == RECORD_ALLOC && ((const struct memory_record *)record)->size == ARENA_SIZE)
        state.arena = ((const struct memory_record *)record)->address;
    else if (record->type == RECORD_KERNEL)
        kernels_define(&state.kernels, (const struct kernel_record *)record);
    else if (record->type == RECORD_KERNEL_CODE)
        kernels_attach_code(&state.kernels, &state.coverage, (const struct kernel_code_record *)record);
    else if (record->type == RECORD_LAUNCH)
        compare_launch((const struct launch_record *)record);
    free(state.measured);
    state.measured = record->type == RECORD_ACCESSES ? alloc_copy(record, record->size) : NULL;
}

static void take(void *queue, const struct record *record) {
    late_queue_add(queue, NULL, record);
}

int main(int argc, char **argv) {
    struct late_queue queue = {.take = take_in_order};
    char *problem = argc == 2 ? trace_read(argv[1], take, &queue) : alloc_string("give one trace");
    late_queue_flush(&queue, NULL);
    if (problem)
        printf("FAIL  %s\n", problem);
    printf("%u launches compared, %u of them wholly tight, %u mistakes\n", state.launches, state.tight, state.mistakes);
    return problem || state.mistakes || !state.arena || !state.tight;
}
