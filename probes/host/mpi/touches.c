#include "host/mpi/touches.h"

#include <stdio.h>

#include "host/guard/loans.h"
#include "runtime/shim.h"

struct walk {
    struct touches *touches;
    const struct mpi_call *call;
    const mpi_word *arguments;
    struct mpi_group group;
    bool is_root;
};

static void report_blind_spot(const struct walk *walk, const char *reason) {
    char text[160];
    snprintf(text, sizeof text, "%s: %s", walk->call->name, reason);
    streamsan_emit_text(RECORD_BLIND_SPOT, 0, text);
}

static void leave_unchecked(const struct walk *walk, const char *reason) {
    for (const struct side *side = walk->call->sides; side < walk->call->sides + MPI_SIDES && side->flow; side++)
        loan_allocation_for_good(walk->arguments[side->buffer]);
    report_blind_spot(walk, reason);
}

static bool has_holes(const struct mpi_layout *layout) {
    return layout->size != layout->true_extent;
}

static void add_touch(struct touches *touches, struct touch touch) {
    struct touch *last = touches->count ? &touches->items[touches->count - 1] : NULL;
    if (last && last->mode == touch.mode && region_is_contiguous(&last->region) &&
        region_is_contiguous(&touch.region) && region_end(&last->region) == touch.region.start)
        last->region.width += touch.region.width;
    else
        ARRAY_PUSH(*touches, touch);
}

// Of an element with holes, only the first and the last byte are sure to be data.
static void add_elements(const struct walk *walk, mpi_word start, int64_t count, const struct mpi_layout *layout,
                         enum access_mode mode) {
    if (count <= 0 || layout->size <= 0)
        return;
    int64_t lowest = layout->first + (layout->extent < 0 ? (count - 1) * layout->extent : 0);
    struct region region = {.start = start + (uint64_t)lowest,
                            .width = (uint64_t)layout->size,
                            .steps = {{(uint64_t)llabs(layout->extent), (uint64_t)count}}};
    if (has_holes(layout)) {
        region.width = 1;
        region.steps[1] = (struct region_step){(uint64_t)layout->true_extent - 1, 2};
    }
    if (!region_normalise(&region))
        return;
    loan_for_good(span_of_region(&region));
    add_touch(walk->touches, (struct touch){region, mode});
}

static bool moves_data(const struct walk *walk, const struct side *side) {
    const mpi_word *arguments = walk->arguments;
    if (arguments[side->buffer] == mpi_abi()->in_place || (side->root_only && !walk->is_root) ||
        (side->peer && (int)arguments[side->peer] == mpi_abi()->no_process))
        return false;
    if (!side->displacements)
        return (int)arguments[side->count] > 0;
    const int *counts = (const int *)arguments[side->count];
    for (int rank = 0; counts && arguments[side->displacements] && rank < walk->group.size; rank++)
        if (counts[rank] > 0)
            return true;
    return false;
}

// The datatype of a side that moves nothing may be junk, and asking about it would abort the job.
static void add_side(const struct walk *walk, const struct side *side) {
    const mpi_word *arguments = walk->arguments;
    struct mpi_layout layout;
    if (!moves_data(walk, side) || !mpi_layout(arguments[side->datatype], &layout))
        return;
    if (has_holes(&layout))
        report_blind_spot(walk, "only the ends of each element were checked, since its datatype has holes");
    bool sends = side->flow == SENDS || (side->flow == BROADCASTS && walk->is_root);
    bool keeps_own = side->keeps_own_block && arguments[walk->call->sides[0].buffer] == mpi_abi()->in_place;
    int blocks = side->per_rank || side->displacements ? walk->group.size : 1;
    for (int rank = 0; rank < blocks; rank++) {
        int64_t count = side->displacements ? ((const int *)arguments[side->count])[rank] : (int)arguments[side->count];
        int64_t offset = side->displacements ? ((const int *)arguments[side->displacements])[rank] : rank * count;
        add_elements(walk, arguments[side->buffer] + (mpi_word)(offset * layout.extent), count, &layout,
                     sends || (keeps_own && rank == walk->group.rank) ? ACCESS_READ : ACCESS_WRITE);
    }
}

void touches_collect(struct touches *touches, const struct mpi_call *call, const mpi_word *arguments) {
    struct walk walk = {.touches = touches, .call = call, .arguments = arguments};
    if (!call->sides[0].flow)
        return;
    if (!mpi_abi()) {
        leave_unchecked(&walk, "not checked, since the library is compatible with neither Open MPI nor MPICH");
    } else if (call->sides[0].flow == UNSIZED) {
        leave_unchecked(&walk, "its buffers are not checked");
    } else if (call->communicator && !mpi_group(arguments[call->communicator], &walk.group)) {
        leave_unchecked(&walk, "not checked on an intercommunicator");
    } else {
        walk.is_root = call->root && (int)arguments[call->root] == walk.group.rank;
        for (const struct side *side = call->sides; side < call->sides + MPI_SIDES && side->flow; side++)
            add_side(&walk, side);
    }
}
