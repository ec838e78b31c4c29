#include "trace/library_call.h"

struct block {
    uint64_t origin;       // on the diagonal
    uint64_t side, length; // it starts `side` away from the diagonal, and reaches `length` further
    uint64_t count;        // of such blocks, one for every two sides
};

static struct region region_of_block(const struct library_operand_item *operand, struct block block) {
    const struct region *square = &operand->region;
    uint64_t element = square->width, column = square->steps[1].stride, diagonal = element + column;
    bool lower = operand->flags & LIBRARY_OPERAND_LOWER;
    return (struct region){
        square->start + block.origin * diagonal + block.side * (lower ? element : column),
        (lower ? block.length : block.side) * element,
        {{column, lower ? block.side : block.length}, {2 * block.side * diagonal, block.count}, square->steps[2]}};
}

static size_t split_triangle(const struct library_operand_item *operand, struct region pieces[OPERAND_PIECES_MAX]) {
    const struct region *square = &operand->region;
    uint64_t order = square->steps[0].count;
    size_t count = 0;
    if (!order || order > UINT32_MAX)
        return 0;
    pieces[count++] = (struct region){
        square->start, square->width, {{square->width + square->steps[1].stride, order}, square->steps[2]}};
    for (uint64_t side = 1; side < order; side *= 2) {
        uint64_t whole = order / (2 * side), rest = order % (2 * side);
        if (whole)
            pieces[count++] = region_of_block(operand, (struct block){0, side, side, whole});
        if (rest > side)
            pieces[count++] = region_of_block(operand, (struct block){order - rest, side, rest - side, 1});
    }
    return count;
}

size_t library_operand_pieces(const struct library_operand_item *operand, struct region pieces[OPERAND_PIECES_MAX]) {
    pieces[0] = operand->region;
    size_t count = operand->flags & LIBRARY_OPERAND_TRIANGLE ? split_triangle(operand, pieces) : 1;
    for (size_t i = 0; i < count; i++)
        if (!region_normalise(&pieces[i]) || !pieces[i].width || operand->mode > ACCESS_ATOMIC)
            return 0;
    return count;
}

bool library_operand_is_handed(const struct library_operand_item *operand, const struct launch_record *launch) {
    const uint64_t *words = RECORD_ITEMS(launch);
    struct region cover = library_operand_cover(operand);
    uint64_t size = region_end(&cover) - cover.start;
    for (size_t i = 0; i < launch->count / sizeof *words; i++)
        if (words[i] - cover.start < size)
            return true;
    return false;
}
