#include "host/mpi/touches.h"

#include <stdio.h>

#include "host/guard/loans.h"
#include "runtime/shim.h"

struct walk {
    struct touches *touches;
    const struct mpi_function *function;
    const mpi_word *arguments;
    struct mpi_group group;
    bool is_root;
};

static void report_blind_spot(const struct walk *walk, const char *reason) {
    char text[160];
    snprintf(text, sizeof text, "%s: %s", walk->function->name, reason);
    streamsan_emit_text(RECORD_BLIND_SPOT, 0, text);
}

static void leave_unchecked(const struct walk *walk, const char *reason) {
    const struct side *sides = walk->function->call->sides;
    for (const struct side *side = sides; side < sides + MPI_SIDES && side->flow; side++)
        loan_allocation_for_good(walk->arguments[side->buffer]);
    report_blind_spot(walk, reason);
}

static int64_t count_in(const struct walk *walk, uint8_t argument) {
    return walk->function->large_counts ? (int64_t)walk->arguments[argument] : (int)walk->arguments[argument];
}

static int64_t count_behind(const struct walk *walk, uint8_t argument, int index) {
    mpi_word array = walk->arguments[argument];
    return walk->function->large_counts ? ((const int64_t *)array)[index] : ((const int *)array)[index];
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
static bool add_elements(const struct walk *walk, mpi_word start, int64_t count, const struct mpi_layout *layout,
                         enum access_mode mode) {
    if (count <= 0 || layout->size <= 0)
        return false;
    int64_t lowest = layout->first + (layout->extent < 0 ? (count - 1) * layout->extent : 0);
    struct region region = {.start = start + (uint64_t)lowest,
                            .width = (uint64_t)layout->size,
                            .steps = {{(uint64_t)llabs(layout->extent), (uint64_t)count}}};
    if (mpi_has_holes(layout)) {
        region.width = 1;
        region.steps[1] = (struct region_step){(uint64_t)layout->true_extent - 1, 2};
    }
    if (!region_normalise(&region))
        return false;
    loan_for_good(span_of_region(&region));
    add_touch(walk->touches, (struct touch){region, mode});
    return true;
}

static bool moves_data(const struct walk *walk, const struct side *side) {
    const struct mpi_abi *abi = walk->function->library.abi;
    const mpi_word *arguments = walk->arguments;
    if (arguments[side->buffer] == abi->in_place || (side->root_only && !walk->is_root) ||
        (side->peer && (int)arguments[side->peer] == abi->no_process) || (side->position && !arguments[side->position]))
        return false;
    if (!side->displacements)
        return count_in(walk, side->count) > 0;
    for (int rank = 0; arguments[side->count] && arguments[side->displacements] && rank < walk->group.size; rank++)
        if (count_behind(walk, side->count, rank) > 0)
            return true;
    return false;
}

// The datatype of a side that moves nothing may be junk, and asking about it would abort the job.
static void add_side(const struct walk *walk, const struct side *side) {
    const struct mpi_function *function = walk->function;
    const mpi_word *arguments = walk->arguments;
    mpi_word buffer = arguments[side->buffer];
    struct mpi_layout layout;
    if (!moves_data(walk, side) || !mpi_layout(&function->library, arguments[side->datatype], &layout))
        return;
    if (side->position)
        layout = (struct mpi_layout){layout.size, layout.size, count_behind(walk, side->position, 0), layout.size};
    if (mpi_has_holes(&layout))
        report_blind_spot(walk, "only the ends of each element were checked, since its datatype has holes");
    bool sends = side->flow == SENDS || (side->flow == BROADCASTS && walk->is_root);
    bool keeps_own =
        side->keeps_own_block && arguments[function->call->sides[0].buffer] == function->library.abi->in_place;
    int blocks = side->per_rank || side->displacements ? walk->group.size : 1;
    for (int rank = 0; rank < blocks; rank++) {
        int64_t count = side->displacements ? count_behind(walk, side->count, rank) : count_in(walk, side->count);
        int64_t offset = side->displacements ? count_behind(walk, side->displacements, rank) : rank * count;
        bool added = add_elements(walk, buffer + (mpi_word)(offset * layout.extent), count, &layout,
                                  sends || (keeps_own && rank == walk->group.rank) ? ACCESS_READ : ACCESS_WRITE);
        if (added && side->at_most && layout.extent > 0)
            walk->touches->room = (struct room){buffer, count, layout};
    }
}

static void add_sides(const struct walk *walk) {
    const struct side *sides = walk->function->call->sides;
    bool has_unsized = false;
    for (const struct side *side = sides; side < sides + MPI_SIDES && side->flow; side++) {
        has_unsized |= side->flow == UNSIZED;
        if (side->flow != UNSIZED)
            add_side(walk, side);
    }
    if (has_unsized)
        leave_unchecked(walk, "its buffers are not checked");
}

void touches_collect(struct touches *touches, const struct mpi_function *function, const mpi_word *arguments) {
    const struct mpi_call *call = function->call;
    struct walk walk = {.touches = touches, .function = function, .arguments = arguments};
    if (!function->library.abi) {
        leave_unchecked(&walk, "not checked, since the library is compatible with neither Open MPI nor MPICH");
    } else if (call->communicator && !mpi_group(&function->library, arguments[call->communicator], &walk.group)) {
        leave_unchecked(&walk, "not checked on an intercommunicator");
    } else {
        walk.is_root = call->root && (int)arguments[call->root] == walk.group.rank;
        add_sides(&walk);
    }
}

uint64_t room_filled_end(const struct room *room, int64_t length) {
    const struct mpi_layout *layout = &room->layout;
    if (!room->count || length < 0 || length / layout->size >= room->count)
        return 0;
    int64_t rest = mpi_has_holes(layout) ? 0 : length % layout->size;
    return room->start + (uint64_t)(layout->first + length / layout->size * layout->extent + rest);
}
