// What a library's call says of the work that is queued inside it.
// A LAUNCH or TRANSFER with WORK_IN_LIBRARY_CALL has, after its padded items, one library_call_item and its operands.
#pragma once

#include "trace/records.h"

enum { WORK_IN_LIBRARY_CALL = 1 << 16 };

enum {
    LIBRARY_CALL_PARTIAL = 1 << 0,      // it has more operands than these
    LIBRARY_CALL_ELSEWHERE = 1 << 1,    // this work is on a stream of the library's own
    LIBRARY_CALL_COMMUNICATES = 1 << 2, // its kernels signal to other ranks
};
struct library_call_item {
    uint32_t name, flags;
    uint32_t serial; // the same for all the work of one call
    uint32_t count;
};

enum {
    LIBRARY_OPERAND_BOUND = 1 << 0,     // perhaps not all of it is touched, or none
    LIBRARY_OPERAND_WORKSPACE = 1 << 1, // it is touched only by work that is handed a pointer into it
    // Half of a square, with its diagonal. The width is an element, and the steps are the rows, columns and batch.
    LIBRARY_OPERAND_LOWER = 1 << 2,
    LIBRARY_OPERAND_UPPER = 1 << 3,
    LIBRARY_OPERAND_TRIANGLE = LIBRARY_OPERAND_LOWER | LIBRARY_OPERAND_UPPER,
    LIBRARY_OPERAND_INDIRECT = 1 << 4, // the region is relative to each pointer in the operand before it
};
struct library_operand_item {
    struct region region;
    uint32_t name; // such as "matrix B of cublasGemmEx"
    uint16_t mode; // enum access_mode
    uint16_t flags;
};

static inline bool record_is_in_library_call(const struct record *record) {
    return (record->type == RECORD_LAUNCH || record->type == RECORD_TRANSFER) &&
           record_call(record)->flags & WORK_IN_LIBRARY_CALL;
}

// Of such a record.
static inline uint64_t library_call_offset(const struct record *record) {
    if (record->type == RECORD_LAUNCH)
        return sizeof(struct launch_record) + record_padded(((const struct launch_record *)record)->count);
    return sizeof(struct transfer_record) +
           ((const struct transfer_record *)record)->count * sizeof(struct operand_item);
}

// NULL if the record has none.
static inline const struct library_call_item *record_library_call(const struct record *record) {
    return record_is_in_library_call(record) ? (const void *)((const char *)record + library_call_offset(record))
                                             : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `operand` is a declarator
#define LIBRARY_OPERAND_EACH(operand, call)                                                                         \
    for (const struct library_operand_item *operand = RECORD_ITEMS(call), *operand##_end = operand + (call)->count; \
         operand != operand##_end; operand++)
// NOLINTEND(bugprone-macro-parentheses)

// A triangle is its diagonal, and for each power of two a row of equal squares and what is left of another.
enum { OPERAND_PIECES_MAX = 1 + 2 * 32 };
// The normalised regions that hold just the operand's bytes. Returns how many; a damaged operand has none.
size_t library_operand_pieces(const struct library_operand_item *operand, struct region pieces[OPERAND_PIECES_MAX]);
// One normalised region that holds them all.
static inline struct region library_operand_cover(const struct library_operand_item *operand) {
    struct region cover = operand->region;
    region_normalise(&cover);
    return cover;
}

static inline bool library_operand_holds(const struct library_operand_item *operand, uint64_t address) {
    struct region cover = library_operand_cover(operand);
    return !(operand->flags & LIBRARY_OPERAND_INDIRECT) && address >= cover.start && address < region_end(&cover);
}
// Whether any of the launch's arguments points into it.
bool library_operand_is_handed(const struct library_operand_item *operand, const struct launch_record *launch);
