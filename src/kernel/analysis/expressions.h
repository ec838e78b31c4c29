// A kernel's values as expressions over its arguments, thread ids and loop iterations.
//
// Equal expressions are stored once. Conditions are the 1-bit expressions, kept as ordered decision diagrams made of
// OP_SELECT, so that the paths out of an `if` add up to the path into it whatever the `if` tests.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

typedef uint32_t expr; // an index in the table
enum { EXPR_NONE, EXPR_FALSE, EXPR_TRUE };

enum op {
    OP_CONSTANT,
    OP_UNKNOWN,     // some function of a, b and c; if `number` is not 0, what reference `number` - 1 read
    OP_ARGUMENT,    // the launch's argument bytes at offset a
    OP_SYMBOL,      // the address of symbol `number`
    OP_THREAD,      // coordinate `number`
    OP_DIMENSION,   // the block's size for `number` 0 to 2, the grid's for 3 to 5
    OP_ITERATION,   // of loop `number`, from 0
    OP_LAST,        // the first iteration of loop `number` in which condition a fails
    OP_CARRIED,     // a in the first iteration of loop `number`, then b of the one before; c is a closed form, if any
    OP_AT,          // a in iteration b of loop `number`
    OP_SELECT,      // a ? b : c
    OP_RESIZE,      // a, cut or extended
    OP_FLOAT_TEST,  // `number` is the set of float_order outcomes for a and b that make it true
    OP_PRODUCT_TOP, // the upper half of a * b, shifted right by c; b counts as unsigned if `number` is 1
    // The rest have two operands of one width, but for the amount of a shift.
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_MINIMUM,
    OP_MAXIMUM,
    OP_LESS,
    OP_EQUAL,
};

enum float_order { FLOAT_LESS = 1, FLOAT_EQUAL = 2, FLOAT_GREATER = 4, FLOAT_UNORDERED = 8 };
enum symbol { SYMBOL_STACK, SYMBOL_SHARED, SYMBOL_ARGUMENTS, SYMBOL_FIRST_VARIABLE };
// Each has x, y and z. A global id is blockIdx * blockDim + threadIdx.
enum coordinate { COORDINATE_THREAD = 0, COORDINATE_BLOCK = 3, COORDINATE_GLOBAL = 6, THREAD_COORDINATES = 9 };
enum {
    DEPENDS_ON_THREAD = (1 << THREAD_COORDINATES) - 1, // a bit for each coordinate
    DEPENDS_ON_ITERATION = 1 << THREAD_COORDINATES,
    DEPENDS_ON_UNKNOWN = 2 << THREAD_COORDINATES,
};
enum { DEEPEST_LOOP = 16, FRAME_ALIGNMENT = 256 };

struct expression {
    uint64_t number;
    expr a, b, c;
    expr source; // of an unknown word that a plain load gave: its address
    uint8_t op, bits;
    bool is_signed;
    uint16_t depends; // set by expr_find_dependence
    uint32_t loop;    // the innermost one in which it may vary, or 0
    uint32_t visit;   // for searches; see expr_begin_visit
};

// Every iteration up to `last` starts. Conditions inside a loop are relative to the start of an iteration.
struct loop {
    uint32_t parent, depth;
    expr first_expr; // older expressions cannot vary in it
    expr entered, last;
    bool is_open; // still being walked
};

struct expr_table {
    ARRAY(struct expression) all;
    ARRAY(struct loop) loops; // the first stands for code outside all loops
    uint32_t open_loop;
    expr *buckets;
    size_t bucket_count;
    struct decision *decisions;
    uint32_t visit;
    size_t work;
    bool exhausted; // the kernel is too large, and results since then are meaningless
};

void expr_table_init(struct expr_table *exprs);
void expr_find_dependence(struct expr_table *exprs);
// Finds dependence, and drops what only building needs.
void expr_table_finish(struct expr_table *exprs);
void expr_table_free(struct expr_table *exprs);
// Counts work against the analysis's limit. Returns false once that is spent.
bool expr_spend(struct expr_table *exprs, size_t work);

// Returns a copy, since building moves the expressions.
static inline struct expression expr_get(const struct expr_table *exprs, expr id) {
    return exprs->all.items[id];
}
static inline void expr_begin_visit(struct expr_table *exprs) {
    exprs->visit++;
}
// True the first time since expr_begin_visit.
static inline bool expr_first_visit(struct expr_table *exprs, expr id) {
    bool first = exprs->all.items[id].visit != exprs->visit;
    exprs->all.items[id].visit = exprs->visit;
    return first;
}
// Visits all that `root` is computed from, but for expressions visited already and those older than `oldest`.
void expr_search(struct expr_table *exprs, expr root, expr oldest, bool (*descend)(void *, expr), void *context);

// The expression equal to this one, without any simplification.
expr expr_intern(struct expr_table *exprs, struct expression expression);
// An expression unlike any other, which may vary in the open loop.
expr expr_fresh(struct expr_table *exprs, struct expression expression);
expr expr_constant(struct expr_table *exprs, unsigned bits, uint64_t number);
expr expr_unknown(struct expr_table *exprs, unsigned bits);
expr expr_leaf(struct expr_table *exprs, enum op op, unsigned bits, uint64_t number);
bool expr_is_constant(const struct expr_table *exprs, expr id, uint64_t *number);

expr logic_select(struct expr_table *exprs, expr condition, expr then, expr otherwise);
static inline expr logic_not(struct expr_table *exprs, expr a) {
    return logic_select(exprs, a, EXPR_FALSE, EXPR_TRUE);
}
static inline expr logic_and(struct expr_table *exprs, expr a, expr b) {
    return logic_select(exprs, a, b, EXPR_FALSE);
}
static inline expr logic_or(struct expr_table *exprs, expr a, expr b) {
    return logic_select(exprs, a, EXPR_TRUE, b);
}

static inline uint64_t bits_mask(unsigned bits) {
    return bits >= 64 ? UINT64_MAX : (1ULL << bits) - 1;
}
static inline uint64_t bits_fill_downwards(uint64_t number) {
    return number ? UINT64_MAX >> __builtin_clzll(number) : 0;
}
static inline int64_t bits_signed(uint64_t number, unsigned bits) {
    return (int64_t)(number << (64 - bits)) >> (64 - bits);
}
